"""All that exists only to open what earlier releases stored. docs/formats.md says what a migration promises."""

"""From a file to the text that the models see."""

"""Which roles need their models at the same time."""

from rootstill.core.config import Config
from rootstill.core.own_arms import own_arms, teacher_sections
from rootstill.core.roles import RoleConfig


def roles_by_stage(config: Config) -> dict[str, list[RoleConfig]]:
    """Return the roles that work at the same time in each stage, and in each arm that has roles of its own."""
    sampling: list[RoleConfig] = [config.root, config.subagent, config.supervisor]
    judges_at_once = bool(config.sampling.quota or config.sampling.branches)
    stages: dict[str, list[RoleConfig]] = {
        "sample": [*sampling, *[config.judge] * judges_at_once],
        "grade": [config.judge],
        "eval": [*sampling],
        **{key.replace(".", " "): [role] for key, role in config.roles.items() if key.startswith("eval.judge")},
    }
    if config.train.method == "full":  # The trained weights have servers of their own, which their name tells apart.
        trained = (getattr(config, name) for name in config.train.roles)
        stages["eval"] += [role.changed(served_name="trained", url=None) for role in trained if role.has_token_ids]
    for name, arm in own_arms(config, has_trained_supervisor=False).items():
        roles = [arm.root, *[arm.subagent] * (arm.harness.kind != "tools"), *filter(None, [arm.supervisor])]
        if not arm.memos and not set(roles) <= {*sampling, *(teacher_sections(config)[:2])}:
            stages[f"eval {name}"] = roles
    if config.rooms.needs_author:
        stages["author"] = [config.author]
    if config.teacher:
        stages["teacher"] = [*teacher_sections(config)[:2], config.supervisor]
    if supervisor := config.for_any_stage().roles.get("supervisor"):  # Its own stage trains it, beside the others.
        stages["supervisor"] = [*sampling, supervisor, config.judge]
    return {stage: [role for role in roles if role.needs_model] for stage, roles in stages.items()}

"""`rootstill rooms deal`: deal rooms from CUAD's labels, or from a folder of contracts that a config's author reads."""

from pathlib import Path

from rootstill.core.config import BuildConfig, Config, RoomsConfig
from rootstill.core.errors import RootstillError
from rootstill.core.records import Split
from rootstill.rooms.building import lasting_sizes
from rootstill.rooms.deal import builder
from rootstill.rooms.deal.cuad_terms import cuad_pool, is_cuad


def build_deal_rooms(
    source: str | Path,
    out: str | Path,
    count: int,
    docs: tuple[int, int] = (50, 200),
    *,
    seed: int = 0,
    split: Split = "train",
    office: bool = False,
    config: Config | None = None,
) -> list[Path]:
    """Write `count` task folders below `out`, from the contracts in `source`. The two splits share no contract.

    The terms of CUAD's contracts come from its labels. Any other folder is read by the `author` of `config`.
    """
    source, out = Path(source).expanduser(), Path(out).expanduser()
    lasting_sizes(count, docs)  # It refuses sizes that cannot be built.
    _check_folders(source, out)
    if is_cuad(source):
        pool = cuad_pool(source, split, out)
    elif config:
        from rootstill.pipeline.opening import for_writing  # The engines load only where a model reads.

        rooms = RoomsConfig(build=BuildConfig(kind="deal", contracts=source))
        with for_writing(config.changed(rooms=rooms)) as experiment:
            pool = experiment.author().pool(split, out)
    else:
        raise RootstillError(f"{source} is not CUAD, so a model must find its terms; add --config with an `author`")
    return builder.build_deal_rooms(pool, out, count, docs, seed=seed, split=split, office=office)


def _check_folders(source: Path, out: Path) -> None:
    if not source.is_dir():
        raise RootstillError(f"there is no folder {source}; name a folder of contracts, or CUAD's")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise RootstillError(f"{out} is not empty; choose a new folder, or delete that one")
    if out.resolve().is_relative_to(source.resolve()) and not is_cuad(source):
        raise RootstillError(f"{out} lies inside {source}, where its rooms would be read as contracts; choose another")
    out.resolve().parent.mkdir(parents=True, exist_ok=True)

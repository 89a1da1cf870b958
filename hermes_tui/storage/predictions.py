"""What each applied cut or tuning was predicted to save."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..engine.tokens import Basis, Tokens
from ..engine.tune.replay import Policy
from ..engine.values import json_object
from ..files import read_file, write_atomically

FORMAT = 1


@dataclass(frozen=True)
class Prediction:
    """The tokens that one change was predicted to save."""

    change: int
    """The number of the change to config.yaml."""
    platform: str
    saved: Tokens


def record_prediction(folder: Path, prediction: Prediction) -> None:
    saved = prediction.saved
    fields = {"format": FORMAT, "platform": prediction.platform, "tokens": saved.value, "basis": saved.basis}
    write_atomically(_file(folder, prediction.change), json.dumps(fields).encode())


def read_prediction(folder: Path, change: int) -> Prediction | None:
    with suppress(OSError, OverflowError, KeyError, TypeError, ValueError):
        fields = json_object(read_file(_file(folder, change)))
        if fields["format"] == FORMAT:
            return Prediction(change, str(fields["platform"]), Tokens(int(fields["tokens"]), Basis(fields["basis"])))
    return None


@dataclass(frozen=True)
class TuningPrediction:
    """What one tuning was predicted to save and to miss, and the settings that it replaced."""

    saved_share: float
    missed_share: float
    before: Policy


def record_tuning(folder: Path, change: int, prediction: TuningPrediction) -> None:
    write_atomically(_file(folder, change), json.dumps({"format": FORMAT, **asdict(prediction)}).encode())


def read_tuning_prediction(folder: Path, change: int) -> TuningPrediction | None:
    with suppress(OSError, OverflowError, KeyError, TypeError, ValueError):
        fields = json_object(read_file(_file(folder, change)))
        if fields["format"] == FORMAT:
            shares = float(fields["saved_share"]), float(fields["missed_share"])
            return TuningPrediction(*shares, Policy(**fields["before"]))
    return None


def _file(folder: Path, change: int) -> Path:
    return folder / "predictions" / f"{change:04}.json"

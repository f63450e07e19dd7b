"""The commands that use a model."""

import itertools
import json
import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .analysis.validity import complete_conditions
from .automatic import Binder
from .catalogue import bundled_models, figure_text, find_model
from .errors import OutOfRangeError, SurrogateError
from .files import refuse_overwrite, write_table
from .meshes.write import check_suffix
from .models.file import read_card

MAX_SWEEP = 100_000


def predict(options: Namespace) -> None:
    if options.output:
        check_suffix(options.output)
    conditions, *more = _combinations(options)
    if more:
        raise SurrogateError("predict takes one number for each condition. For several, use sweep.")
    bound = _binder(options, cell_data=options.cell_data).choose(lambda _: conditions)
    complete_conditions(bound.surrogate.card, conditions)
    settings = conditions | _settings(options) | {"speed": options.speed}
    result = (bound.flow_grid() if options.grid else bound).predict(
        **settings, fields=bool(options.output)
    )
    if options.output:
        result.save(options.output)
    if options.picture:
        from .pictures import draw_flow

        draw_flow(bound, settings, options.picture)
    lines = (f"{name:18} {_text(value)}" for name, value in result.row.items() if value != "")
    print(json.dumps(result.row) if options.json else "\n".join(lines))


def sweep(options: Namespace) -> int:
    """One model serves the whole sweep. A refused row keeps its reason, and fails the command."""
    combinations = _combinations(options)
    bound = _binder(options).choose(lambda _: combinations[len(combinations) // 2])
    complete_conditions(bound.surrogate.card, combinations[0])
    rows: list[dict[str, Any]] = []
    for conditions in combinations:
        try:
            rows.append(
                conditions | bound.predict(**conditions, **_settings(options), fields=False).row
            )
        except OutOfRangeError as error:
            rows.append(conditions | {"verdict": "outside", "reason": str(error)})
    if options.output:
        write_table(options.output, rows)
    columns = [*combinations[0], "CL", "CD", "CM", "verdict"]
    for cells in [columns, *([_text(row.get(name, "")) for name in columns] for row in rows)]:
        print(" ".join(cell.rjust(11) for cell in cells))
    answered = [row for row in rows if "model" in row]
    if options.picture and answered:
        from .pictures import draw_polar

        draw_polar(answered, list(combinations[0]), options.picture)
    if refused := [row for row in rows if "model" not in row]:
        print(f"{len(refused)} of {len(rows)} refused. {refused[0]['reason']}", file=sys.stderr)
    return int(bool(refused))


def models(options: Namespace) -> None:
    for name in options.names or bundled_models():
        card = read_card(find_model(name))
        fields = dict.fromkeys([*card.layout.wall, *card.layout.volume])
        lines = {
            "predicts": ", ".join(f"AI_{field}" for field in fields),
            "family": card.network.family,
        }
        for condition, span in card.conditions.items():
            is_input = condition in card.layout.inputs
            lines[condition] = (
                f"{span.low:.4g} to {span.high:.4g}" if is_input else f"{span.low:.4g}, fixed"
            )
        lines["learnt from"] = card.source
        lines |= {key: figure_text(key, value) for key, value in card.metrics.items()}
        print(f"{card.name}: {card.description}".strip(": "))
        print("".join(f"  {label:34} {text}\n" for label, text in lines.items() if text))


def worker(options: Namespace) -> None:
    from .worker import serve

    serve()


def _binder(options: Namespace, **more: object) -> Binder:
    wall = options.wall[0] if options.wall and len(options.wall) == 1 else options.wall
    inputs = [options.mesh, Path(options.model), *map(Path, options.wall or ())]
    for output in filter(None, (options.output, options.picture)):
        refuse_overwrite(output, inputs)
    return Binder(
        options.model,
        options.mesh,
        wall,
        flow_axis=options.flow_axis,
        up_axis=options.up_axis,
        **more,
    )


def _settings(options: Namespace) -> dict[str, Any]:
    names = "extrapolate", "reference_area", "reference_length", "moment_origin"
    return {name: getattr(options, name) for name in names}


def _combinations(options: Namespace) -> list[dict[str, Any]]:
    texts = {name: getattr(options, name) for name in ("mach", "reynolds", "aoa")}
    texts |= dict(pair.partition("=")[::2] for pair in options.set)
    axes = {name: _values(name, text) for name, text in texts.items() if text is not None}
    if math.prod(map(len, axes.values())) > MAX_SWEEP:
        raise SurrogateError(f"A sweep is limited to {MAX_SWEEP:,} conditions. Take larger steps.")
    return [dict(zip(axes, values)) for values in itertools.product(*axes.values())]


def _values(name: str, text: str) -> list[float]:
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        start, stop, step = map(float, text.split(":"))
        count = math.floor((stop - start) / step + 1e-9) + 1
    except (ValueError, ZeroDivisionError, OverflowError):
        count = 0
    if count < 1:
        raise SurrogateError(f"{name} is '{text}'. Give a number, a list A,B,C or START:STOP:STEP.")
    return [float(f"{start + index * step:.12g}") for index in range(min(count, MAX_SWEEP + 1))]


def _text(value: object) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)

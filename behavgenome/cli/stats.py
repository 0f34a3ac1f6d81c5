"""The `stats` commands. Each prints its findings, and writes tables to OUT/stats and figures to OUT/figures."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from behavgenome import stats
from behavgenome.cli.options import Folder, progress

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Test events, compare groups, and describe behaviour.")

Animals = Annotated[list[str] | None, Option("--animal", metavar="NAME", help="Only this animal; repeat for more.")]
Measures = Annotated[
    list[str] | None,
    Option("--measure", metavar="NAME", help="moving, 'location:*', amount:chow+fat; repeat for more."),
]
Draws = Annotated[int, Option(metavar="NUMBER", help="Random draws in each test.")]
Seed = Annotated[int, Option(metavar="NUMBER", help="Another seed gives other draws.")]
Figures = Annotated[bool, Option(help="Draw the figures.")]
Published = Annotated[bool, Option("--published", help="Also run the published tests, which are not calibrated.")]
Unit = Annotated[Literal["cage", "animal"], Option(help="What counts as one independent unit.")]
Source = Annotated[Path, Argument(metavar="OUT_OR_TABLE", help="The output folder of a run, or a plain table.")]
Target = Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="For a plain table [default: TABLE-results]")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
DRAWS = 10_000


def _run(name: str, source: Path, **options: Any) -> None:
    print(getattr(stats, name)(source, progress=progress, **options).attrs["summary"])


def _target(source: Path, out: Path | None) -> Path:
    return out or (source if source.is_dir() else Path(f"{source.name.partition('.')[0]}-results"))


@app.command()
def overlap(
    out: Folder,
    events: Annotated[
        list[str] | None, Option("--event", metavar="LABEL", help="Only this label; repeat for more.")
    ] = None,
    animals: Animals = None,
    measures: Measures = None,
    windows: Annotated[list[str] | None, Option("--window", metavar="NAME", help="during, after or next_day.")] = None,
    draws: Draws = DRAWS,
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Test whether each event changed each animal."""
    chosen = {"events": events, "animals": animals, "measures": measures, "windows": windows}
    _run("overlap", out, **chosen, draws=draws, seed=seed, figures=figures)


@app.command()
def compare(
    out: Folder,
    measures: Measures = None,
    animals: Animals = None,
    by: Annotated[
        str | None, Option(metavar="FACTOR", help="The factor that makes the groups [default: group]")
    ] = None,
    unit: Unit = "cage",
    draws: Draws = DRAWS,
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Compare groups, phases, and light with dark."""
    _run("compare", out, measures=measures, animals=animals, by=by, unit=unit, draws=draws, seed=seed, figures=figures)


@app.command()
def profile(
    out: Folder,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="Such as speed [default: a measure of activity]")
    ] = None,
    event: Annotated[str | None, Option(metavar="LABEL", help="Align it on these events.")] = None,
    by: Annotated[Literal["location", "behaviour"] | None, Option(help="Its mean in each visit or bout.")] = None,
    against: Annotated[str | None, Option(metavar="NAME", help="Its sliding correlation with this measure.")] = None,
    animals: Animals = None,
    before: Annotated[str, Option(metavar="LENGTH", help="How long before each event's start.")] = "1h",
    after: Annotated[str, Option(metavar="LENGTH", help="How long after each event's start.")] = "3h",
    bin: Annotated[str | None, Option(metavar="LENGTH", help="30min; 5min with --event; 1min with --against.")] = None,
    span: Annotated[str, Option(metavar="LENGTH", help="The sliding window.")] = "30min",
    figures: Figures = True,
) -> None:
    """Show a measure over the day, around events or in bouts."""
    lengths = {"before": before, "after": after, "bin": bin, "span": span}
    _run(
        "profile",
        out,
        measure=measure,
        event=event,
        by=by,
        against=against,
        animals=animals,
        **lengths,
        figures=figures,
    )


@app.command()
def space_use(
    out: Folder,
    animals: Animals = None,
    hourly: Annotated[bool, Option("--hourly", help="Also a row for each hour.")] = False,
    published: Published = False,
    false_alarm_rate: Annotated[float | None, Option(metavar="SHARE", help="Of ordinary days [default: 0.05]")] = None,
    draws: Draws = DRAWS,
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Find the days on which an animal used its cage unusually."""
    asked = {"hourly": hourly, "published": published, "false_alarm_rate": false_alarm_rate}
    _run("space_use", out, animals=animals, **asked, draws=draws, seed=seed, figures=figures)


@app.command()
def measures(out: Folder, animals: Animals = None, published: Published = False, figures: Figures = True) -> None:
    """Describe behaviour: daily measures, budgets, visits and partners."""
    _run("measures", out, animals=animals, published=published, figures=figures)


@app.command()
def states(
    out: Folder,
    measures: Measures = None,
    animals: Animals = None,
    states: Annotated[int, Option(metavar="NUMBER", help="How many states.")] = 3,
    bin: Annotated[str, Option(metavar="LENGTH", help="The model's step of time.")] = "30s",
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Cut time into hidden states, as a coloured track."""
    _run("states", out, measures=measures, animals=animals, states=states, bin=bin, seed=seed, figures=figures)


@app.command()
def personality(
    source: Source,
    out: Target = None,
    raters: Annotated[
        list[str] | None, Option("--rater", metavar="NAME", help="Only this rater; repeat for more.")
    ] = None,
    kind: Annotated[Literal["questionnaire", "novelty", "traits"], Option(help="Of a plain table.")] = "questionnaire",
    sheet: Sheet = None,
    measures: Measures = None,
    unit: Unit = "animal",
    draws: Draws = DRAWS,
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Score ratings, and correlate them with behaviour."""
    asked = {"raters": raters, "kind": kind, "sheet": sheet, "measures": measures, "unit": unit}
    _run("personality", source, out=_target(source, out), **asked, draws=draws, seed=seed, figures=figures)


@app.command()
def individuality(
    out: Folder,
    animals: Animals = None,
    visible: Annotated[float, Option(metavar="SHARE", help="The least of a trajectory that is in view.")] = 0.5,
    area: Annotated[bool, Option("--area", help="Also use the animal's size in the picture.")] = False,
    paths: Annotated[int, Option(metavar="NUMBER", help="Trajectories of each animal, at most.")] = 600,
    epochs: Annotated[int, Option(metavar="NUMBER", help="Of training, at most.")] = 30,
    repeats: Annotated[int, Option(metavar="NUMBER", help="Networks to train and average.")] = 1,
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Test whether trajectories tell cage mates apart."""
    training = {"paths": paths, "epochs": epochs, "repeats": repeats}
    _run("individuality", out, animals=animals, visible=visible, area=area, **training, seed=seed, figures=figures)


@app.command()
def pca(
    source: Source,
    out: Target = None,
    variables: Annotated[
        list[str] | None, Option("--variable", metavar="NAME", help="A column or a measure; repeat for more.")
    ] = None,
    sessions: Annotated[list[str] | None, Option("--only", metavar="NAME", help="Only these sessions: 'Day*'.")] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="The column or factor of the groups.")] = None,
    animal: Annotated[str | None, Option(metavar="NAME", help="The column of the animals.")] = None,
    session: Annotated[str | None, Option(metavar="NAME", help="The column of the sessions.")] = None,
    sheet: Sheet = None,
    unit: Unit = "cage",
    draws: Draws = DRAWS,
    seed: Seed = 0,
    figures: Figures = True,
) -> None:
    """Follow groups through sessions in a supervised PCA."""
    columns = {"variables": variables, "sessions": sessions, "group": group, "animal": animal, "session": session}
    _run(
        "pca",
        source,
        out=_target(source, out),
        **columns,
        sheet=sheet,
        unit=unit,
        draws=draws,
        seed=seed,
        figures=figures,
    )

"""The commands and their own options."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from .. import __version__
from ..errors import InputError
from .options import Absent, Data, Designing, Json, Reading, Seed, Selecting, Validating, Writing, with_groups

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_NO_MEMORY = "There is not enough memory. Allow more, use a smaller table, or validate with --jobs 1."
# The system, the loader, Python's threads and Arrow's threads say so only in words.
_SIGNS_OF_NO_MEMORY = ("allocate memory", "failed to map segment", "start new thread", "launch worker thread")


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a command whose bad input ends in one message and exit status 2."""

    @wraps(function)
    def explained(**options: Any) -> None:
        from . import terminal

        try:
            function(**options)
        except BrokenPipeError:  # the reader has seen enough, and Typer ends quietly
            raise
        except Exception as error:
            if _lacks_memory(error):
                terminal.note(f"Error: {_NO_MEMORY}", "red")
            elif isinstance(error, InputError | OSError):
                terminal.note(f"Error: {error}", "red")
            else:
                raise
            raise typer.Exit(2) from None

    return app.command()(with_groups(explained))


def _lacks_memory(error: BaseException) -> bool:
    """Whether memory ran out, here or in the error that this one explains."""
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY):
        return True
    cause = error.__cause__ or error.__context__
    return cause is not None and _lacks_memory(cause)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fewdim {__version__}")
        raise typer.Exit


@app.callback()
def fewdim(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Which variables, and how few dimensions, tell your classes apart, and how well on new samples?"""


@command
def compare(
    data: Data,
    *,
    methods: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these, such as plsda,knn. By default, all.")
    ] = None,
    reading: Reading,
    selecting: Selecting,
    designing: Designing,
    validating: Validating,
    writing: Writing,
) -> None:
    """Validate every method on the same folds, and recommend one."""
    from .validation import Run

    Run(data, reading, selecting, designing, validating, writing).compare(methods)


@command
def fit(
    data: Data,
    *,
    method: Annotated[str, typer.Option(metavar="NAME", help="A method of 'compare', such as plsda.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the method. May be repeated."),
    ] = None,
    reading: Reading,
    selecting: Selecting,
    designing: Designing,
    validating: Validating,
    writing: Writing,
) -> None:
    """Validate one method, and show how it was tuned."""
    from .settings import parse_settings
    from .validation import Run

    Run(data, reading, selecting, designing, validating, writing).fit(method, parse_settings(settings or []))


@command
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A file from --save or fewdim.save.")],
    data: Annotated[
        list[str], typer.Argument(metavar="DATA...", help="Tables, spectra, or folders of spectra.")
    ],
    *,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="OUT.csv", help="By default, standard output.")
    ] = None,
    prevalence: Annotated[
        str | None,
        typer.Option(
            metavar="P|A=P,B=Q", help="Adjust the probabilities to the positive class's share, or to these."
        ),
    ] = None,
    keep_outside: Annotated[
        bool,
        typer.Option(
            "--keep-outside", help="Also give a class and probabilities to samples that are outside."
        ),
    ] = False,
    absent: Absent = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="For a paired model: the subjects' columns, if not as in training."),
    ] = None,
    reading: Reading,
) -> None:
    """Classify new samples with a saved model."""
    from .prediction import Prediction

    Prediction(model, data, output, prevalence, keep_outside, absent, groups, reading).run()


@command
def inspect(
    path: Annotated[str, typer.Argument(metavar="DATA|MODEL", help="A table or a model file.")],
    *,
    reading: Reading,
    selecting: Selecting,
    json: Json = False,
) -> None:
    """Show how a table is read, or what a model file holds."""
    from .inspection import inspect_file

    inspect_file(path, reading, selecting, json)


def _size(help: str) -> Any:
    return typer.Option(metavar="N", help=help)


@command
def simulate(
    name: Annotated[str, typer.Argument(metavar="NAME", help="four-gaussians or wide.")],
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="OUT.csv", help="The table to write.")],
    samples: Annotated[int | None, _size("Rows in all: 400 for four-gaussians, 100 for wide.")] = None,
    variables: Annotated[int | None, _size("For wide: the number of variables (2,000).")] = None,
    informative: Annotated[int | None, _size("For wide: how many differ (10); 0 is pure noise.")] = None,
    classes: Annotated[int | None, _size("For wide: the number of classes (2).")] = None,
    shift: Annotated[
        float | None, typer.Option(metavar="SD", help="For wide: how far they differ, in deviations (1).")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write a table whose informative variables are known."""
    from .simulation import simulate_file

    sizes = {"n_features": variables, "n_informative": informative, "n_classes": classes, "shift": shift}
    simulate_file(name, output, seed, samples, {key: size for key, size in sizes.items() if size is not None})

"""What a command returns, and the one function that prints it in the form that was asked for."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalkit.cli import output
from evalkit.errors import InputError
from evalkit.gates import Gate, Status, conclude

if TYPE_CHECKING:
    from evalkit.records import JudgedRun, Rate
    from evalkit.reporting.document import Document

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Markdown = Annotated[
    bool, typer.Option("--markdown", help="Print Markdown, for a bug report or a pull request.")
]
Details = Annotated[bool, typer.Option("--details", help="Print the whole result, and not only its summary.")]


@dataclass(frozen=True)
class CommandResult:
    """A command that is annotated to return this gets `--details`, `--json` and `--markdown`."""

    document: "Document"
    data: Any
    """What `--json` prints, after the document's conclusion."""
    gates: Sequence[Gate] = ()
    """They decide the exit status. With none, it is 0."""
    runs: Mapping[str, "JudgedRun | Path"] = field(default_factory=dict)
    """The runs whose settings Markdown lists, by name."""
    clips_on: "Rate | None" = None
    """With a rate, Markdown also lists the clips of each judged run that count toward it."""
    seed: int | None = None
    """The seed that the command drew, for the command that repeats it."""
    prints_markdown: bool = False
    """Whether the document is printed as Markdown to a file or a pipe, when no form is asked for."""
    stdout_is_taken: bool = False
    """Whether the command wrote a file to stdout, so that its summary must go to stderr."""
    write_page: Callable[[Path], Path] | None = None
    """Writes the result as a page, if the command has an `html` parameter and it names a file."""
    afterwards: Callable[[], None] = lambda: None
    """Work whose failure must not lose the result, such as a last check. It runs once that is printed."""


def with_result_forms(command: Callable[..., Any]) -> Callable[..., None]:
    """Add `--details`, `--json` and `--markdown` to a command that returns a result."""
    signature = inspect.signature(command)
    if signature.return_annotation is not CommandResult:
        return command

    def call(
        *,
        context: typer.Context,
        details: Details = False,
        as_json: Json = False,
        markdown: Markdown = False,
        **given: Any,
    ) -> None:
        if as_json and markdown:
            raise InputError("Give either --markdown or --json, and not both.")
        if "context" in signature.parameters:
            given["context"] = context
        if page := given.get("html"):
            _check_page(page)
        keeping_stdout_clean = output.printing_aside if as_json or markdown else nullcontext
        with keeping_stdout_clean():
            result = command(**given)
        is_aside = result.stdout_is_taken and not (as_json or markdown)
        with output.printing_aside() if is_aside else nullcontext():
            print_result(result, context, details=details, as_json=as_json, markdown=markdown)
        with keeping_stdout_clean():
            if page and result.write_page:
                output.say(f"Wrote {result.write_page(page)}", err=True)
            result.afterwards()
        if result.gates:
            _exit_by_gates(result.gates)

    parameters = {**signature.parameters, **inspect.signature(call).parameters}
    del parameters["given"]
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters.values()]
    call.__doc__ = command.__doc__
    vars(call)["__signature__"] = inspect.Signature(keywords)
    return call


def _check_page(page: Path) -> None:
    """Refuse a file that cannot be written, before the command does its work."""
    from evalkit.store.endings import HTML
    from evalkit.store.outputs import check_output

    check_output(page, HTML)


def print_result(
    result: CommandResult, context: typer.Context, *, details: bool, as_json: bool, markdown: bool
) -> None:
    if as_json:
        from evalkit.reporting.json_text import with_conclusion

        output.emit_json(with_conclusion(str(result.document.conclusion), result.data))
    elif markdown:
        from evalkit.cli.bug_report import bug_report

        output.emit(bug_report(result, context, unfolded=details))
    elif result.prints_markdown and not sys.stdout.isatty():
        from evalkit.reporting.markdown.render import as_markdown

        output.emit(as_markdown(result.document, unfolded=details))
    else:
        output.show(result.document, details=details)


def _exit_by_gates(gates: Sequence[Gate]) -> None:
    """End the command with its gates' status. Why nothing could be concluded goes to stderr too."""
    conclusion = conclude(gates)
    if conclusion.status is Status.UNDECIDED:
        output.say(f"evalkit: undecided: {conclusion.reason}.", err=True)
    raise typer.Exit(conclusion.exit_status)


def was_typed(context: typer.Context, name: str) -> bool:
    """Tell whether an option was given on the command line, even if with its default value."""
    return getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"

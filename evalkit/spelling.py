"""How Python and the nightly config write an option, and the decorator of the public Python functions."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from evalkit.errors import Mention, spelling_options
from evalkit.schema import Option, Options

P = ParamSpec("P")
T = TypeVar("T")


def as_keyword(mention: Mention) -> str:
    """Write an option as a Python keyword, such as `device="cpu"`."""
    if mention.value is None:
        return f"`{mention.name}`"
    value = f'"{mention.value}"' if isinstance(mention.value, str) else mention.value
    return f"{mention.name}={value}"


def as_key(mention: Mention) -> str:
    """Write an option as a key of a YAML file, such as `device: cpu`."""
    if mention.value is None:
        return f"`{mention.name}`"
    value = str(mention.value).lower() if isinstance(mention.value, bool) else mention.value
    return f"`{mention.name}: {value}`"


def takes(*declared: Option) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a public function check its keywords against these options, and name keywords in its errors."""
    options = Options(*declared)

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        parameters = inspect.signature(function).parameters.values()
        explicit = [parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD]
        further = [option.name for option in options if option.name not in explicit]

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> T:
            if unknown := [name for name in keywords if name not in (*explicit, *further)]:
                known = f" The further options are {', '.join(sorted(further))}." if further else ""
                raise TypeError(f"{function.__name__}() has no option {unknown[0]!r}.{known}")
            with spelling_options(as_keyword):
                options.check(keywords)
                return function(*arguments, **keywords)

        if further:
            checked.__doc__ = f"{inspect.getdoc(function)}\n\nFurther options: {', '.join(further)}."
        vars(checked)["_options"] = options
        return checked

    return decorate

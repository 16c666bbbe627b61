"""Say why stored JSON does not fit its type."""

from pydantic import ValidationError


def first_fault(error: ValidationError) -> str:
    """Return the first problem and its place, such as `fused.bias: Field required`."""
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}"

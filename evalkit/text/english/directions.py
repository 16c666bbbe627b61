"""The English words of stage directions, such as "[laughs]"."""

from evalkit.text.language import StageDirections

STAGE_DIRECTIONS = StageDirections(
    sounds=(
        r"\b(?:(?:laugh|chuckl|giggl|sigh|gasp|groan|moan|cough|sniff|sniffl|snort|sob|yawn|whisper|shout"
        r"|scream|gulp|grunt|inhal|exhal|breath|paus|sneez|hum|humm|sobb|mumbl|mutter|stammer|whistl|clap"
        r"|clapp|scoff|snicker|wheez|pant|hiccup|burp|smil|grin|nod|wink|shrug|yell|swallow|smack|tsk)"
        r"(?:e|e?s|ing)?|laughter|applause|silence|inaudible|throat|cries|crying|sings|singing)\b"
    ),
    manners=(
        r"\b(?:\w{3,}ly|happy|sad|angry|excited|cheerful|calm|nervous|curious|sarcastic|serious|surprised"
        r"|scared|fearful|disgusted|annoyed|tired|bored|neutral|friendly|gentle|soft|loud|quiet|slow|fast"
        r"|mischievous|frustrated|music|noise|break|beat|voice|tone|accent|emphasis)\b"
    ),
    prose=r"^(?:the|an?|his|her|their|my|our|he|she|they|we|it|i|of|to|and) ",
)

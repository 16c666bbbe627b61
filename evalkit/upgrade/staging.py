"""Resume a run of 0.1.0 or 0.2.0 with the stage settings that it began with."""

from evalkit.endpoints.stages import QWEN3_TALKER, Stages, Staging


def staging_to_resume(staging: Staging, recorded: Stages) -> Staging:
    """Go on sending Qwen3-Omni's stop token to an unknown model, as those releases did, if the run has it."""
    began_with_it = recorded.get("talker", {}).items() >= QWEN3_TALKER.items()
    if not (staging.stages and staging.may_lack_stop_token and began_with_it):
        return staging
    return Staging({**staging.stages, "talker": {**QWEN3_TALKER, **staging.stages["talker"]}})

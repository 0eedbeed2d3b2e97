"""The gate service's settings."""

from pydantic import Field

from system_switch.serving.settings import ServiceSettings


class GateSettings(ServiceSettings):
    gate_workers: int = Field(
        4, ge=1, le=256, description="How many thoughts are with the thinker at once."
    )
    gate_queue: int = Field(
        128, ge=0, description="How many more may wait. Past that, a thought is refused as busy."
    )

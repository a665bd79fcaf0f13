"""Options that the commands which run a model share. Left out, each follows the checkpoint."""

from typing import Annotated

from typer import Option

Device = Annotated[str | None, Option(help="cpu or cuda. Large models take the GPU by default.")]
Dtype = Annotated[str | None, Option(help="float32 or bfloat16. Large models prefer bfloat16.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads. Small models take one.")]
VideoSteps = Annotated[int | None, Option(min=1, help="Denoising steps for the video.")]
ActionSteps = Annotated[int | None, Option(min=1, help="Denoising steps for the actions.")]
Guidance = Annotated[float | None, Option(min=1, help="Guidance of the video; 1 is none.")]

from kinlearn._core.coordinates import *  # noqa: F403
from kinlearn._core.pairs import *  # noqa: F403
from kinlearn._core.ranks import *  # noqa: F403
from kinlearn._core.reducers import *  # noqa: F403
from kinlearn._core.rows import *  # noqa: F403
from kinlearn._core.search import *  # noqa: F403
from kinlearn._core.strings import *  # noqa: F403

supported: tuple[str, ...]
instruction_set: str
is_amd: bool

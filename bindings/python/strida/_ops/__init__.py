"""Each public function, once. `strida.torch` and `strida.numpy` both offer all that are here.

A family lists its own in `__all__`. Each asks `framework_of` its first array, checks its options,
and calls records.

Each docstring ends with an example for PyTorch. `strida.numpy` shows it in NumPy's words, so an
example calls only `torch.tensor` and what both spell alike, such as `torch.zeros((2, 3))`.
"""

from .boxes import *  # noqa: F403
from .groups import *  # noqa: F403
from .losses import *  # noqa: F403
from .points import *  # noqa: F403
from .pooling import *  # noqa: F403
from .products import *  # noqa: F403
from .regions import *  # noqa: F403
from .resizing import *  # noqa: F403
from .sampling import *  # noqa: F403
from .sparse import *  # noqa: F403
from .workspace import *  # noqa: F403

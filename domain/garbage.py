"""Python's garbage collector, set for flockmap's own processes. A notebook's is left alone."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Loading Numba or reading posts makes many objects and no cycles. Searching them would add a third."""
    gc.set_threshold(200_000, 20, 50)
    atexit.register(gc.freeze)

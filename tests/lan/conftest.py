from contextlib import ExitStack, closing

import pytest

from support.home import Home, isolated


@pytest.fixture
def build_home(tmp_path):
    """Takes `init`'s flags. The machines are wired and have their settings, but run nothing yet."""
    if not isolated():
        pytest.skip("needs the empty network namespace of `make test-lan`")
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(closing(Home(tmp_path, *flags)))

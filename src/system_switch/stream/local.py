"""The streams inside one process."""

from collections.abc import Callable

from system_switch.stream import Notice, Post, Subscription
from system_switch.stream.subscribers import Subscribers


class LocalStream:
    """Calls each subscriber on the publisher's thread."""

    def __init__(self) -> None:
        self._posts = Subscribers[Post]()
        self._notices = Subscribers[Notice]()

    def problem(self) -> str:
        return ""

    def post(self, post: Post) -> None:
        self._posts.deliver(post)

    def notify(self, notice: Notice) -> None:
        self._notices.deliver(notice)

    def on_posts(self, callback: Callable[[Post], None]) -> Subscription:
        return self._posts.add(callback)

    def on_notices(self, callback: Callable[[Notice], None]) -> Subscription:
        return self._notices.add(callback)

    def close(self) -> None:
        self._posts.clear()
        self._notices.clear()

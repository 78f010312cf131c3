"""An event loop on which waiting takes no real time."""

import asyncio
import functools
import selectors

COMMIT_SECONDS = 0.005


class VirtualLoop(asyncio.SelectorEventLoop):
    """Time jumps to the next timer, and work meant for a thread takes a fixed virtual time."""

    def __init__(self):
        self.now = 0.0
        loop = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout=None):
                assert timeout is not None, "deadlock: nothing is left that could wake the run"
                loop.now += timeout
                return []

        super().__init__(Selector())

    def time(self):
        return self.now

    def run_in_executor(self, executor, function, *arguments):
        async def later():
            await asyncio.sleep(COMMIT_SECONDS)
            return function(*arguments)

        return self.create_task(later())


def run_virtually(coroutine):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(coroutine)


def virtually(test):
    """Makes a test of a coroutine function."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        return run_virtually(test(*arguments, **fixtures))

    return run

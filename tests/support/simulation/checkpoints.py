"""What befalls a journal's checkpoints between one use and the next."""

from msgspec.structs import replace

from evalledger.journal import Journal, checkpoint_files
from evalledger.journal.events import Mark
from support.checkpoints import DAMAGE, checkpoints_in


class Checkpoints:
    def __init__(self, folder):
        self._folder = folder
        self._earlier = {}
        """By path, each content that the product has written there."""

    def spoil(self, chance, rate):
        """Each file may be deleted, damaged, put back as it once was, or made to fit falsely."""
        for path in checkpoints_in(self._folder):
            contents = self._earlier.setdefault(path, [])
            if checkpoint_files.read(self._folder, path.stem):
                contents.append(path.read_bytes())
            if not contents or chance.random() >= rate:
                continue
            mishap = chance.choice(("damaged", "stale", "another journal's", "another version's"))
            if mishap == "damaged":
                chance.choice(DAMAGE)(path, chance)
                continue
            path.write_bytes(chance.choice(contents))
            if mishap != "stale":
                self._stamp_as_the_latest(path.stem, mishap)

    def _stamp_as_the_latest(self, name, whose):
        """Its figures are wrong for that position, and one part of its stamp alone says so."""
        file = checkpoint_files.read(self._folder, name)
        with Journal(self._folder) as journal:
            head = journal.record(journal.last_position)
            mark = Mark(head.position, head.hash)
            stamp = replace(file.stamp, mark=mark, digest=journal.digest(head.position))
        if whose == "another version's":
            stamp = replace(stamp, code="another")
        else:
            stamp = replace(stamp, mark=Mark(head.position, head.hash[::-1]))
        checkpoint_files.write(self._folder, name, stamp, list(file.pieces()))


class LateThread:
    """In place of the thread that saves a whole state. It works only once it is asked after."""

    def __init__(self, target, args):
        self._work = [lambda: target(*args)]

    def start(self):
        pass

    def join(self):
        while self._work:
            self._work.pop()()

    def is_alive(self):
        self.join()
        return False

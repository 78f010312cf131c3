"""Runs the manual's pages as a reader would, and holds what they show against what is printed.

Each `$ ` line of a `console` block is run in order, in a temporary folder. `...` stands for output
that is left out, and a command with no output under it has only its exit code checked. Calls to
providers go to a stand-in on loopback. HTML comments, each on a line of its own, say the rest.

| Where it stands | Meaning |
|---|---|
| `start: empty`, `demo`, `demo, run` or `examples/NAME` | A fresh folder and environment |
| `run: COMMAND` | A command that the reader does not see |
| `reply: TEXT` | What the stand-in's models answer from here on |
| `batches: wait` or `finish` | Whether the stand-in's batches stay open |

| About the next block | Meaning |
|---|---|
| `exit: 0 3` | The exit code of each command, if not all are 0 |
| `file: PATH`, `append: PATH` | Write the block to a file, or add it to the end |
| `merge: PATH` | Merge it into a YAML file at any depth; null removes a key |
| `replace: PATH` | Its top-level keys replace those of a YAML file |
| `shows: PATH` | It must match this file |
| `serves: PORT` | Its command that ends in `&` listens here |
| `needs: MODULE` | Pass over it where this module is not installed |
| `outside: REASON` | It needs the outside world, and is not run |
| `under: models.mini` | It is a fragment of settings that belongs under these keys |
| `not settings: REASON` | It is YAML, but no part of an experiment file |

`python tests/docs/print_page.py PAGE` prints a page's real output, to paste from.
"""

from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

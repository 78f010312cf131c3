import json
import os
import subprocess

import jsonschema
import pytest
from ruamel.yaml import YAML

from support import ROOT
from support.project import COMMAND, cli


def test_the_schema_accepts_every_example_and_rejects_a_typo():
    schema = json.loads(cli("schema").stdout)
    dialect = jsonschema.validators.validator_for(schema)
    dialect.check_schema(schema)
    validator = dialect(schema)
    for path in (*ROOT.glob("docs/examples/*/*.yaml"), ROOT / "cli/demo/support.yaml"):
        settings = YAML(typ="safe").load(path)
        if not isinstance(settings, list):  # That is a file of cases.
            validator.validate(settings)
    with pytest.raises(jsonschema.ValidationError):
        validator.validate({"limits": {"usdd": 1}})


def test_the_completion_script_completes_commands():
    script = f"""{cli("completion", "bash").stdout}
    COMP_WORDS=(evalledger rec); COMP_CWORD=1
    _evalledger_completion evalledger; echo "${{COMPREPLY[@]}}"
    """
    path = f"{os.path.dirname(COMMAND[0])}:{os.environ['PATH']}"
    assert (
        subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
        == b"recheck reconcile\n"
    )

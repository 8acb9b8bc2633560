import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillpm.runtime.formats.shell import UnsafeTemplate, compile_command

PLACES = {
    "printf '[%s]' {{v}}": "[V]",
    "printf '[%s]' a{{v}}b{{ v }}": "[aVbV]",
    'printf "[%s]" "a {{v}} b"': "[a V b]",
    "printf '[%s]' 'a {{v}} \"b'": '[a V "b]',
    'printf "[%s]" "it\'s {{v}}"': "[it's V]",
    'printf "[%s]" "$(printf %s. {{v}})"': "[V.]",
    "x={{v}}; printf '[%s]' \"$x\" # {{v}}": "[V]",
    "cat <<END\n'{{v}}'\nEND": "'V'\n",
    'sh -c \'printf "[%s]" "$1"\' sh {{v}}': "[V]",
    "printf '[%s]' é {{v}} '\\{{v}}' '{{.Name}}'": "[é][V][{{v}}][{{.Name}}]",
}


@pytest.mark.parametrize("shell", ["sh", "bash"])
@settings(max_examples=25)
@given(st.lists(st.sampled_from([*"'\"\\$`;&|*?~#!(){} \n\té-", "$(echo x)", "{{v}}", "END"])).map("".join))
@example("'; echo x; '")
@example("\nEND\necho x")
def test_a_value_is_one_piece_of_data_wherever_it_stands(shell, value):
    script = compile_command("\n".join(PLACES)).script(lambda _: value)
    done = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "".join(PLACES.values()).replace("V", value)


@pytest.mark.parametrize(
    "template",
    [
        "{{v}}",
        "env {{v}}",
        "eval echo {{v}}",
        "sh -c 'echo {{v}}'",
        'find . -exec /bin/bash -ec "echo {{v}}" \\;',
        "python3 -c \"print('{{v}}')\"",
        "echo $(( {{v}} + 1 ))",
        "(( {{v}} ))",
        "[[ {{v}} -eq 1 ]]",
        "echo ${x:{{v}}}",
        "echo ${{v}}",
        "echo echo {{v}} | sh",
        "sh <<END\necho {{v}}\nEND",
        "cat <<'END'\n{{v}}\nEND",
        "echo '{{v}}",
    ],
)
def test_a_place_that_would_run_a_value_is_refused(template):
    with pytest.raises(UnsafeTemplate):
        compile_command(template)


@pytest.mark.parametrize(
    "template",
    [
        "grep -e {{v}} file",
        "echo {{v}} | sh count.sh",
        "env X={{v}} make",
        "python3 -c 'pass' {{v}}",
        "[ {{v}} -eq 1 ]",
    ],
)
def test_a_value_beside_code_is_allowed(template):
    assert compile_command(template).variables == ("v",)

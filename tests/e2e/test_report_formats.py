"""Every format under hostile text, the size of comments, and saved reports as untrusted input."""

import copy
import json
import os
import pty
import re
import shutil
import subprocess
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from conftest import BINARY
from onnx import helper
from report_schema import validated
from stacks import save_sides, stack, text_model

LIMIT = 65_536
ENUMS = ("kind", "severity", "status", "verdict", "effect", "weights", "side", "gates_hit", "id")
ENUMS += ("cause", "covered")
HOSTILE = [
    "a|b\\|c\\",
    "`x`` ```",
    "</details><script>alert(1)</script><img src=x onerror=alert(1)>",
    "@octocat @org/team #12 GH-12 !3 &#64;user",
    "[link](https://example.invalid) ![x](y) www.example.invalid [a](b c)",
    "x\n\n# heading\n/close\r\n::error::boom ##[error]boom\n```\n",
    "**bold** _slant_ ~~gone~~ $x$ <!-- :smile:",
    '"]; direction TB click a x() %%{init: {}}%%',
    "\x1b[31m\x1b]0;title\x07\x9b\u202e",
]
MARKDOWN_TAGS = {"h2", "p", "ul", "li", "code", "pre", "strong", "blockquote", "details", "summary"}
MARKDOWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
MERMAID_LINE = re.compile(
    r"flowchart TB|subgraph (Before|After)|direction LR|end|Before ~~~ After|classDef .*"
    r'|[bh]\d+ --> [bh]\d+|[bh]\d+\["(#\d+;|[^"#%<>`&\[\]{}();])+"\](:::(base|head))?'
)


class Page(HTMLParser):
    """The tags of a page, and its text split into code and prose. Tags must nest."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.open, self.code, self.prose = [], [], [], []
        self.feed(html)
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag not in ("meta", "input"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        (self.code if "code" in self.open else self.prose).append(data)

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)


def rendered(markdown):
    return Page(cmarkgfm.markdown_to_html_with_extensions(
        markdown, Options.CMARK_OPT_UNSAFE, ["table", "autolink", "strikethrough", "tasklist"]
    ))  # fmt: skip


def assert_safe_in_a_log(output):
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##\[|^\s*::|^/", output, re.M)


def assert_inert(markdown):
    assert_safe_in_a_log(markdown)
    page = rendered(markdown)
    assert {tag for tag, _ in page.tags} <= MARKDOWN_TAGS
    assert page.count("h2") == 2
    assert not re.search(r"@|#\d|GH-\d|!\d|\$|:smile:|://|www\.", "".join(page.prose))
    for diagram in re.findall(r"^```mermaid\n(.*?)^```", markdown, re.M | re.S):
        assert all(MERMAID_LINE.fullmatch(line.strip()) for line in diagram.splitlines())
        assert "direction TB" not in diagram
    return page


def hostile_sides(folder, text):
    base = text_model("g (float[2] x) => (float[2] y) { k = Relu(x) y = local.Op(k) }")
    head = copy.deepcopy(base)
    head.graph.input[0].name = head.graph.node[0].input[0] = text
    head.graph.input[0].type.tensor_type.shape.dim[0].dim_param = text
    head.graph.node[0].op_type, head.graph.node[0].domain = text, "local"
    head.graph.node[0].name = f"/{text}/Op"
    head.graph.node[1].attribute.append(helper.make_attribute(text, text))
    head.graph.node[1].name = "BYTES"
    broken = head.SerializeToString().replace(b"BYTES", b"\xff\xc0\x80\xed\xa0")
    name = "m" + text.replace("/", "")
    return save_sides(folder, {name: base}, {name: broken})


@pytest.mark.parametrize("text", HOSTILE)
def test_names_stay_text_in_every_format(archdiff, tmp_path, text):
    sides = hostile_sides(tmp_path, text)
    output = {
        form: archdiff("diff", *sides, "--format", form).stdout
        for form in ("text", "markdown", "json", "html")
    }
    assert_safe_in_a_log(output["text"])
    assert_safe_in_a_log(output["json"])
    changes = validated(output["json"])["models"][0]["sub_models"][0]["changes"]
    assert text in [change["op"] for change in changes]

    comment = assert_inert(output["markdown"])
    assert "```mermaid" in output["markdown"]
    assert comment.count("td") == 5 + 6 * (comment.count("tr") - 3)
    page = Page(output["html"])
    assert page.count("script") == 1
    assert not any(re.match("on|src|href", key) for _, attrs in page.tags for key in attrs)
    if text.isprintable():
        assert text in comment.code and text in page.code
        assert "m" + text.replace("/", "") == comment.code[2]


@pytest.fixture
def saved(archdiff, tmp_path):
    sides = save_sides(tmp_path, stack(), stack(silu_in=(0, 1, 2, 3, 4), epsilon=0.5, cache=True))
    return validated(archdiff("diff", *sides, "--format", "json").stdout)


@pytest.fixture
def comment(archdiff, tmp_path):
    def run(report, status=0):
        text = report if isinstance(report, str) else json.dumps(report)
        (tmp_path / "report.json").write_text(text)
        return archdiff("comment", "report.json", "--dry-run", status=status)

    return run


def with_strings(value, text, key=""):
    if isinstance(value, dict):
        return {name: with_strings(item, text, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_strings(item, text, key) for item in value]
    is_enum = key in ENUMS
    return text if isinstance(value, str) and not is_enum else value


@pytest.mark.parametrize("text", HOSTILE)
def test_every_string_of_a_saved_report_stays_text(comment, saved, text):
    saved |= {"warnings": [""], "accepted_by": "", "gates_hit": ["major"], "ignored": [""]}
    source = {"side": "head", "path": "", "line": 1, "changed": True, "code": ""}
    saved["models"][0]["sub_models"][0]["findings"][0]["sources"] = [source]
    saved["models"][0]["failures"] = [{"side": "base", "message": "", "log": ""}]
    assert_inert(comment(with_strings(saved, text), status=None).stdout)


def zoo(report, models, name_length=10):
    """Copies of the report's model, each with findings of its own."""
    result = report | {"models": []}
    for i in range(models):
        model = copy.deepcopy(report["models"][0]) | {"name": f"{i:0{name_length}}"}
        for finding in model["sub_models"][0]["findings"]:
            finding["spans"].append({"text": f" of variant {i}"})
        result["models"].append(model)
    return result


def both_comments(output):
    architecture, heading, rest = output.partition("## Performance Comparison")
    assert max(len(architecture.encode()), len((heading + rest).encode())) <= LIMIT
    assert_inert(output)
    return architecture, rest


def test_pictures_go_first_then_records_then_the_mildest_findings(comment, saved):
    for finding in saved["models"][0]["sub_models"][0]["findings"]:
        finding["effect"] = "same"

    def shown(models):
        text = both_comments(comment(zoo(saved, models)).stdout)[0]
        assert ("Left out" in text) == ("report.html" in text) == (models > 2)
        assert text.count("callers must feed") == models
        return "```mermaid" in text, "records</summary>" in text, text.count("→ 0.5 of") == models

    assert shown(2) == (True, True, True)
    assert shown(30) == (False, True, True)
    assert shown(150) == (False, False, False)


@pytest.mark.parametrize("name_length", [10, 5_000])
def test_500_models_fit(comment, saved, name_length):
    report = zoo(saved, 499, name_length)
    failure = {"side": "head", "message": "the export failed", "log": "a long line\n" * 9_000}
    report["models"].append({"name": "broken", "status": "failed", "failures": [failure]})
    architecture, performance = both_comments(comment(report, status=None).stdout)
    assert "the export failed" in architecture and "Legend" in architecture
    assert "Left out" in architecture and "Left out" in performance


def test_a_finding_of_500_models_is_said_once(comment, saved):
    saved["models"] = [saved["models"][0] | {"name": f"m{i}"} for i in range(500)]
    architecture = both_comments(comment(saved).stdout)[0]
    assert architecture.count("callers must feed") == 1
    assert "and 496 more give other results" in architecture


@pytest.mark.parametrize(
    "edit",
    [
        {"incomplete": True},
        {"models": []},
        {"models": [{"name": "m", "status": "failed"}]},
        {"models": [{"name": "m", "status": "skipped"}]},
    ],
)
def test_what_was_not_compared_is_not_called_unchanged(comment, edit):
    quiet = {"name": "m", "status": "compared"}
    report = {"schema_version": 1, "models": [quiet | {"sub_models": [quiet]}], "later": [1]}
    assert "No architecture changes detected. ✅" in comment(report).stdout
    assert "✅" not in comment(report | edit, status=None).stdout


def nested(depth):
    owner = '{"kind": "changed_attrs", "severity": "minor", "head": {"op": "If"}, '
    changes = (owner + '"subgraph": "then_branch", "changes": [') * (depth + 1) + "]}" * (depth + 1)
    part = '{"name": "m", "status": "compared", '
    model = f'{part}"sub_models": [{part}"changes": [{changes}]}}]}}'
    return f'{{"schema_version": 1, "models": [{model}]}}'


def test_a_report_may_nest_1000_subgraphs(comment):
    assert "992 more levels" in comment(nested(1_000)).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "schema_version"),
        ('{"schema_version": 2, "models": []}', "newer archdiff"),
        ('{"schema_version": 1}', '"models"'),
        ('{"schema_version": 1, "models": [{"name": 3}]}', '"name" is not a string'),
        ('{"schema_version": 1, "models": [], "severity": "huge"}', '"severity"'),
        ('{"schema_version": 1, "models": [], "pull_request": {"number": -1}}', '"number"'),
        pytest.param(nested(50_000), "nest deeper", id="deep"),
        pytest.param("[" * 16_000_001, "too large", id="many"),
    ],
)
def test_a_bad_report_is_refused(comment, text, cause):
    done = comment(text, status=2)
    assert "report.json" in done.stderr and cause in done.stderr


def test_a_huge_report_is_refused_unread(archdiff, tmp_path):
    with (tmp_path / "report.json").open("wb") as file:
        file.truncate(200 << 20)
    assert "128 MiB" in archdiff("comment", "report.json", "--dry-run", status=2).stderr


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(environment, tmp_path, variables, coloured):
    sides = save_sides(tmp_path, stack(), stack(silu_in=(1,)))
    reader, terminal = pty.openpty()
    env = environment | {"TERM": "xterm"} | variables
    subprocess.run([BINARY, "diff", *sides], cwd=tmp_path, env=env, stdout=terminal, check=True)
    output = os.read(reader, 1 << 16)
    os.close(terminal)
    os.close(reader)
    assert b"Gelu" in output
    assert (b"\x1b[" in output) == coloured


DRIVER = """<script>
const visible = () => [...document.querySelectorAll("section li")]
  .filter((item) => !item.closest("[hidden]")).length;
const counts = [visible()];
for (const step of [
  () => document.querySelector("[value=moderate]").click(),
  () => document.querySelector("[value=moderate]").click(),
  () => document.querySelector("[value=different]").click(),
  () => document.querySelector("[value=different]").click(),
  () => {
    search.value = "GELU layer.3";
    search.dispatchEvent(new Event("input", {bubbles: true}));
  },
]) { step(); counts.push(visible()); }
document.title = counts.join();
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_filters_in_a_browser(archdiff, tmp_path):
    sides = save_sides(tmp_path, stack(), stack(silu_in=(2, 3), epsilon=0.5))
    page = tmp_path / "page.html"
    page.write_text(archdiff("diff", *sides, "--format", "html").stdout + DRIVER)
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    flags += ["no-first-run", "host-resolver-rules=MAP * ~NOTFOUND", "dump-dom"]
    flags += [f"user-data-dir={tmp_path / 'profile'}"] + ["no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags), page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    counts = [int(n) for n in re.search("<title>(.*?)</title>", dom)[1].split(",")]
    everything, minor, again, harmless, _, searched = counts
    assert harmless == 0
    assert everything == again > minor == 1 + 6
    assert 0 < searched < 4

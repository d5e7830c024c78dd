"""Checks what `deadbyte report` wrote for awkward.log: JSON, JUnit and SARIF."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

folder = Path(sys.argv[1])
HEADLINE = '<b>"R&D"</b> ]]> {0} [a](1) é'

document = json.loads((folder / "run.json").read_text())
assert not document["passed"]
first, second, possible = document["findings"]
assert first["headline"] == HEADLINE + " \x1b[2J\x00"
assert (first["count"], first["pids"], first["fails"]) == (2, [7, 8], True)
assert first["block"]["address"] == 2**64 - 16
assert second["location"]["function"] == "freeTwice"
assert second["location"]["line"] == 21
assert not possible["fails"]
assert len(document["notes"]) == 1

suite = ElementTree.parse(folder / "run.xml").find("testsuite")
cases = suite.findall("testcase")
assert len({case.get("name") for case in cases}) == int(suite.get("tests")) == 4
assert len(suite.findall("*/failure")) == int(suite.get("failures")) == 3
assert len(suite.findall("*/skipped")) == int(suite.get("skipped")) == 1
assert cases[1].find("failure").get("message") == HEADLINE + " ?[2J?"
assert HEADLINE in cases[1].find("failure").text
assert (cases[2].get("file"), cases[2].get("line")) == ("my dir/sink.c", "21")

log = json.loads((folder / "run.sarif").read_text())
assert log["version"] == "2.1.0"
(run,) = log["runs"]
rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
assert {result["ruleId"] for result in run["results"]} < rules
assert [result["level"] for result in run["results"]] == ["error", "error", "note"]
assert r"{{0}} \[a\](1)" in run["results"][0]["message"]["text"]
place = run["results"][1]["locations"][0]["physicalLocation"]
assert place["artifactLocation"] == {"uri": "my%20dir/sink.c", "uriBaseId": "SRCROOT"}
assert place["region"]["startLine"] == 21
assert run["originalUriBaseIds"]["SRCROOT"]["uri"].endswith("/")
related = [each["message"]["text"] for each in run["results"][1]["relatedLocations"]]
assert related == ["freed by freeTwice sink.c:19", "allocated by freeTwice sink.c:18"]

"""Tenants with as many rows share the parts that only follow those rows."""

import random
import shutil

from nightsheet.xlsx.fill import parts as sharing
from tests.support.designs import SAMPLE, add_table, design, fill, parts, table


def busy_template(path):
    with design(path) as (book, sheet):
        add_table(sheet, "A1", "Sales", [{"header": "Item", "total_string": "{{name}}"}, "Amount"], SAMPLE, True)
        sheet.write_comment("A20", "Below the sales")
        sheet.insert_textbox("A22", "For {{name}}")
        sheet.write_url("A21", "internal:Costs!A20")
        costs = book.add_worksheet("Costs")
        share = {"header": "Share", "formula": "=[@Amount]/SUM(Report!$B$2:$B$9)"}
        add_table(costs, "A1", "Costs", ["Item", "Amount", share], SAMPLE)
        costs.write_comment("A20", "Below the costs")
        costs.insert_textbox("A22", "", {"textlink": "=Costs!$A$2"})
        linked = book.add_worksheet("Linked")
        linked.insert_textbox("A1", "Back", {"url": "internal:Report!A20"})
        book.define_name("Note", "=Costs!$A$20")
    return path


def test_a_tenant_gets_the_same_file_whichever_tenants_came_before(tmp_path, monkeypatch):
    template, draw = busy_template(tmp_path / "shared.xlsx"), random.Random(21)
    tenants = [(f"t{n}", draw.choice([0, 2, 7]), draw.choice([1, 5]), draw.random() < 0.3) for n in range(24)]

    def files(template):
        for name, sales, costs, has_shares in tenants:
            columns = ["Item", "Amount", "Share"][: 2 + has_shares]
            tables = [
                table("Sales", ["Item", "Amount"], [(name, n + 1) for n in range(sales)]),
                table("Costs", columns, [(name, n, 0.5)[: len(columns)] for n in range(costs)]),
            ]
            yield parts(fill(template, *tables, values={"name": name}))

    edits, edited = [], sharing.edited
    monkeypatch.setattr(sharing, "edited", lambda *given: edits.append(1) or edited(*given))
    with_sharing, edits_with_sharing = list(files(template)), len(edits)
    edits.clear()
    monkeypatch.setattr(sharing, "_MOST_SHARED_BYTES", 0)
    assert list(files(shutil.copyfile(template, tmp_path / "unshared.xlsx"))) == with_sharing
    assert edits_with_sharing < 0.7 * len(edits)

from datetime import date

from tests.transfer.workbooks import with_shared_texts, workbook


def seeds():
    rows = [
        ["Facts"],
        ["Subject", "Statement", "Value", "Valid from", "Pinned"],
        ["ann", "Lives in Kazan", 1.5, date(2026, 3, 4), True],
        [None, "Пьёт чай", 7, 46085, "нет"],
        ["bob", "=A3", None, "25.01.2026"],
    ]
    content = workbook({"Facts": rows, "Other": [["x", "y"]]}, merged="A3:A4")
    return {"facts.xlsx": with_shared_texts(content)}

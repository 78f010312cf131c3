"""Fill in labels.csv by a rule, so that the example runs with nobody to label it."""

import csv

with open("labels.csv", encoding="utf-8-sig", newline="") as file:
    rows = list(csv.DictReader(file))

for row in rows:
    is_right = row["answer"].endswith(f"${row['total']}.")
    row["expected.passed"] = "yes" if is_right else "no"

with open("labels.csv", "w", encoding="utf-8", newline="") as file:
    writer = csv.DictWriter(file, fieldnames=list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)

"""Markdown for the results."""


def figure(value):
    """Three significant digits, but never fewer than the whole number has."""
    if isinstance(value, str):
        return value
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def print_table(caption, rows):
    """Print rows that map headings to values; a row may lack some."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, ["---"] + ["--:"] * (len(headings) - 1)]
    lines += [[figure(row.get(heading, "")) for heading in headings] for row in rows]
    print(caption, "", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)

"""Answer-format lines that more than one benchmark needs."""


def number_instruction(places: int | None) -> str | None:
    if places is None:
        return None
    if places == 0:
        return "End your reply with the final answer, as a whole number."
    unit = "decimal place" if places == 1 else "decimal places"
    return f"End your reply with the final answer, as a number with {places} {unit}."

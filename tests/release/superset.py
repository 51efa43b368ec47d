"""Whether today's data still holds all that the release's did."""


def lacking(today, released, free=(), path=""):
    """What is missing or different. Lists may grow or change order; keys in `free` keep only their type."""
    if isinstance(released, dict) and isinstance(today, dict):
        found = []
        for key, value in released.items():
            if key not in today:
                found.append(f"{path}.{key} is missing")
            elif key not in free or isinstance(value, dict) or type(value) is not type(today[key]):
                found += lacking(today[key], value, free, f"{path}.{key}")
        return found
    if isinstance(released, list) and isinstance(today, list):
        found, unmatched = [], list(today)
        for index, item in enumerate(released):
            if not unmatched:
                return [*found, f"{path}[{index}] is missing"]
            nearest = min(unmatched, key=lambda each, item=item: len(lacking(each, item, free)))
            unmatched.remove(nearest)
            found += lacking(nearest, item, free, f"{path}[{index}]")
        return found
    same = (type(today), today) == (type(released), released)
    return [] if same else [f"{path} was {released!r}, and is {today!r}"]

"""The templates of this folder, filled in. Users' text is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hexalens.evaluate.inline import as_address


def render(template: str, **values: object) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"inline": as_address, "share": "{:.3f}".format}
    return pages.get_template(template).render(**values)

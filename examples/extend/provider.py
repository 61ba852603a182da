"""A provider: here, a company's gateway, which speaks OpenAI's format and has one host a region.

holist run support_tickets --plugin examples/extend/provider.py -m acme/large,region=us --dry-run
"""

import holist


@holist.provider("acme/large")
def acme(name, region="eu"):
    """Acme's gateway."""
    return holist.Service(
        url=f"https://{region}.llm.acme.example/v1",
        key_variables=("ACME_API_KEY",),
        options=("effort",),
    )

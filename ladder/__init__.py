"""Start LLM work on a cheap tier, check the answer, and climb only when a person says so.

The product is the `ladder` command. The only public Python names are `__version__` and those in
`ladder.provider_registry.__all__`; every other module and name is private and may change.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"

"""How many examples a property test tries."""

from hypothesis import settings


def examples(count):
    """`count` under the quick profile, and more in proportion under a deeper one."""
    return settings(
        max_examples=count * settings().max_examples // settings.get_profile("quick").max_examples
    )

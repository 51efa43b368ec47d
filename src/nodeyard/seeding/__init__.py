"""Creates in the sandbox what a spec names and the sandbox lacks, through the sandbox's AWS API alone."""

from nodeyard.seeding.accounts import Accounts, account_for_credentials, accounts_of
from nodeyard.seeding.run import Outcome, lacks_anything, seed, upgrade
from nodeyard.seeding.site import Created

__all__ = [
    "Accounts",
    "Created",
    "Outcome",
    "account_for_credentials",
    "accounts_of",
    "lacks_anything",
    "seed",
    "upgrade",
]

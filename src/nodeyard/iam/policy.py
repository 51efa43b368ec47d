"""From the catalogue of calls to one cluster's policy."""

from collections import defaultdict

from nodeyard.iam import scopes
from nodeyard.iam.statements import Document, Reach, Statement, documents
from nodeyard.iam.subject import Subject
from nodeyard.model.operations import CATALOGUE
from nodeyard.model.permissions import Permission, Scope


def generate(subject: Subject) -> list[Document]:
    """As many managed policies as it takes."""
    uses, bound, order = subject.uses, scopes.bind(subject), list(Scope)
    granted = {each for operation in CATALOGUE for each in operation.permissions if each.uses & uses}
    by_statement: defaultdict[str, list[Permission]] = defaultdict(list)
    for permission in sorted(
        granted, key=lambda each: (order.index(each.scope), each.sets_tags, each.action)
    ):
        by_statement[permission.statement].append(permission)
    return documents(
        Statement(
            sid, [each.action for each in alike], _guarded(subject, reach) if alike[0].sets_tags else reach
        )
        for sid, alike in by_statement.items()
        for reach in bound[alike[0].scope]
    )


def _guarded(subject: Subject, reach: Reach) -> Reach:
    bound = {key for _, key in reach.conditions}
    guard = {test: values for test, values in scopes.keeps_the_owner(subject).items() if test[1] not in bound}
    return Reach(reach.resources, {**reach.conditions, **guard})

"""Writers exclude each other only while all releases agree on a claim's name and tags."""

from nodeyard.state import claims
from nodeyard.state.claims import Claim, Holder


def test_the_stored_form_stays_as_it_is():
    holder = Holder(id="1f", subject="pool web", name="ci on runner (process 7)")
    assert claims.template_name("demo", claims.POOL + "web") == "nodeyard-claim/demo-pool-web-d40e5b60"
    assert (len(claims.SEATS), claims.template_name("demo", claims.SEATS[6])) == (
        16,
        "nodeyard-claim/demo-seat-6-56af8436",
    )
    assert claims.encode("demo", holder, 12.5) == {
        "nodeyard:cluster": "demo",
        "nodeyard:claim": "id=1f subject=pool web name=ci on runner @28process 7@29",
        "nodeyard:claim-renewed": "12",
    }


def test_the_longest_names_fit_and_the_holder_stays_known():
    holder = Holder(id="1f" * 8, lease="ab" * 4, subject=claims.POOL + "p" * 63, name="ü=" * 200)
    assert len(claims.template_name("c" * 100, claims.GROUP + "g" * 255)) <= 128
    read = Claim.decode("lt-1", claims.encode("demo", holder, 0)).holder
    assert (read.id, read.lease, read.subject) == (holder.id, holder.lease, holder.subject)
    assert read.name.startswith("ü=")


def test_a_claim_that_cannot_be_read_is_a_strangers_and_has_lapsed():
    assert Claim.decode("lt-1", {claims.HOLDER: "?", claims.RENEWED: "soon"}) == Claim("lt-1", Holder(), 0)

"""Telling the calls that keep a writer's claim from those that change a pool."""

PREFIX = "nodeyard-claim/"


def is_for_claim(sandbox, call):
    params = call.params
    if call.operation == "CreateLaunchTemplate":
        return params["LaunchTemplateName"].startswith(PREFIX)
    if call.operation == "CreateTags":
        return is_renewal(call)
    return call.operation == "DeleteLaunchTemplate" and params.get("LaunchTemplateId") in _ever_made(sandbox)


def is_renewal(call):
    keys = [tag["Key"] for tag in call.params["Tags"]] if call.operation == "CreateTags" else []
    return keys == ["nodeyard:claim-renewed"]


def holds(sandbox, writer, pool):
    values = (tag["Value"] for each in standing(sandbox) for tag in each["Tags"])
    return any(value.endswith(f"subject=pool {pool} name={writer}") for value in values)


def standing(sandbox):
    """The claims that exist now, whatever the listings show."""
    found = sandbox.call("ec2", "DescribeLaunchTemplates", {}, aside=True)["LaunchTemplates"]
    return [each for each in found if each["LaunchTemplateName"].startswith(PREFIX)]


def _ever_made(sandbox):
    """A deleted template's id is left only in the reply that EC2 keeps for its client token."""
    with sandbox._locked() as world:
        return {
            reply["LaunchTemplate"]["LaunchTemplateId"]
            for region in world.regions.values()
            for (operation, _), (params, reply) in region.tokens.items()
            if operation == "CreateLaunchTemplate"
            and reply
            and params["LaunchTemplateName"].startswith(PREFIX)
        }

"""Writes down the requests that the release sends, in the form that `World.replay` reads."""

import base64
import copy
import json
import re
import threading

import boto3
import jmespath
import yaml
from botocore import xform_name

from tests.release.world import CLUSTER, DISGUISED, RECORDED, Proxy

_LIVE = {"Name": "instance-state-name", "Values": ["pending", "running"]}
_OLDEST_FIRST = "sort_by(Reservations[].Instances[], &to_string(LaunchTime))"


class NumberingProxy(Proxy):
    """Numbers each id as it first sees it, so that a recorded id can never be one of a later sandbox."""

    def outward(self, text):
        for found in DISGUISED.findall(text):
            if found not in self.actual.values():
                last = max((int(each[-17:]) for each in self.actual), default=0)
                self.actual[f"{found.partition('-')[0]}-{last + 1:017}"] = found
        return super().outward(text)


class Recorder:
    """Records the writes made through `session`, each after the look-ups that find the ids that it names."""

    def __init__(self, world):
        self.world, self.steps = world, []
        self.session = boto3.Session()
        self.session.events.register("provide-client-params", self._before)
        self.session.events.register("after-call", self._after)
        self._known = set(world.proxy.actual)
        self._time = world.clock.now()
        self._lock = threading.RLock()

    def explain(self, data):
        """Record how to find each image, and each id that AWS chose and that this data names."""
        text, aws, actual = json.dumps(data), self.world.yard.aws, self.world.proxy.actual
        for image in sorted({each for each in actual if each.startswith("ami-")} - self._known):
            (found,) = aws.ec2.describe_images(ImageIds=[actual[image]])["Images"]
            params = {"Owners": [found["OwnerId"]], "Filters": [{"Name": "name", "Values": [found["Name"]]}]}
            self.add("ec2.describe_images", params, {image: "Images[0].ImageId"})
        for name in aws.eks.list_nodegroups(clusterName=CLUSTER)["nodegroups"]:
            params = {"clusterName": CLUSTER, "nodegroupName": name}
            reply = aws.eks.describe_nodegroup(**params)
            paths = ("nodegroup.nodegroupArn", "nodegroup.resources.autoScalingGroups[0].name")
            self._mentioned(text, "eks.describe_nodegroup", params, reply, paths)
        if re.search(r"\b(i|vol|eni)-0| ids=", text):
            self._explain_instances(text)

    def _explain_instances(self, text):
        describe, owners = self.world.yard.aws.ec2.describe_instances, {}
        for instance in jmespath.search(_OLDEST_FIRST, describe(Filters=[_LIVE])):
            tags = {tag["Key"]: tag["Value"] for tag in instance.get("Tags", ())}
            key = "aws:autoscaling:groupName" if "aws:autoscaling:groupName" in tags else "nodeyard:pool"
            owners.setdefault((key, tags[key]), []).append(instance["InstanceId"])
        for (key, owner), ids in owners.items():
            params = {"Filters": [{"Name": f"tag:{key}", "Values": [owner]}, _LIVE]}
            parts = ("InstanceId", "BlockDeviceMappings[0].Ebs.VolumeId")
            parts += ("NetworkInterfaces[0].NetworkInterfaceId",)
            paths = [f"{_OLDEST_FIRST}[{index}].{part}" for index in range(len(ids)) for part in parts]
            ledger = "".join(re.findall(r" ids=\w+", text))
            named = text + "".join(each for each in ids if each[-4:] in ledger)
            self._mentioned(named, "ec2.describe_instances", params, describe(**params), paths)

    def _mentioned(self, text, call, params, reply, paths):
        values = ((jmespath.search(path, reply), path) for path in paths)
        if new := {each: path for each, path in values if each and each in text and each not in self._known}:
            if call == "ec2.describe_instances":
                self.explain(params)
            self.add(call, params, new)

    def _before(self, params, model, context, **_):
        if not model.name.startswith(("Describe", "Get", "List")) and not params.get("DryRun"):
            context["recorded"] = copy.deepcopy(params)
            if CLUSTER in self.world.yard.aws.eks.list_clusters()["clusters"]:
                with self._lock:
                    self.explain(params)

    def _after(self, parsed, model, context, **_):
        if "recorded" not in context or "Error" in parsed:
            return
        params, service = json.loads(json.dumps(context["recorded"])), model.service_model.service_name
        if data := params.get("LaunchTemplateData", {}).get("UserData"):
            params["LaunchTemplateData"]["UserData"] = base64.b64decode(data).decode()
        with self._lock:
            found = dict(_ids(parsed)) if service == "ec2" and model.name.startswith("Create") else {}
            new = {each: path for each, path in found.items() if each not in self._known}
            self.add(f"{service}.{xform_name(model.name)}", params, new)

    def add(self, call, params, finds):
        unknown = set(re.findall(r"\b(?:vpc|subnet|sg|lt|ami|i|vol|eni)-\w{17}\b", json.dumps(params)))
        assert unknown <= self._known, f"{call} names {unknown - self._known}, which no step finds"
        after, self._time = round(self.world.clock.now() - self._time, 1), self.world.clock.now()
        step = {"call": call, "after": after, "with": params, "finds": finds}
        self.steps.append({key: value for key, value in step.items() if value or key == "with"})
        self._known |= finds.keys()


def _ids(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _ids(item, f"{path}.{key}".lstrip("."))
    elif isinstance(value, str) and DISGUISED.fullmatch(value):
        yield value, path


class _Dumper(yaml.SafeDumper):
    """Keeps files short: what fits on a line or two is written on them, and scripts as they are."""

    def ignore_aliases(self, data):
        return True

    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    def represent_data(self, data):
        node = super().represent_data(data)
        if isinstance(data, dict | list):
            text = json.dumps(data)
            words = isinstance(data, list) and "{" not in text
            node.flow_style = (words or len(text) < 420) and "\\n" not in text and '"call":' not in text
        return node


_Dumper.add_representer(str, _Dumper.represent_str)


def write(name, data):
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=160, allow_unicode=True)
    (RECORDED / name).write_text(
        f"# Recorded from the release. Never edit or regenerate it.\n{text}", "utf-8"
    )

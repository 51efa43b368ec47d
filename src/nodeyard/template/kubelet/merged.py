"""kubelet's settings as they end up on a node: the image's defaults, then configuration, then flags."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from nodeyard.spec import kubelet_label_problems
from nodeyard.template.boot import Boot, taint_text
from nodeyard.template.findings import Finding, Source
from nodeyard.template.kubelet import fields, flags, gates, rules
from nodeyard.template.shapes import BOOLEAN, TEXT, Flaw, fits, flaws, suggestion

_EXITS = "or kubelet will not start"
_TAINTS = "registerWithTaints"


@dataclass(frozen=True)
class Setting:
    value: Any
    source: Source
    name: str
    """As the user wrote it: a field, a flag, or a setting of Bottlerocket's."""

    def finding(self, message: str, hint: str = "", *, fatal: bool = True) -> Finding:
        return self.source.finding(self.name, message, hint, fatal=fatal)


@dataclass
class Merged:
    """Add the configuration and then the flags, each in the order in which the node reads them."""

    boot: Boot
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The image's, as far as they are known."""
    settings: dict[str, Setting] = field(default_factory=dict)
    """What the user set, by the name of its field."""
    _found: list[Finding] = field(default_factory=list)
    _taint_lists: list[Setting] = field(default_factory=list)

    def add_config(self, source: Source, config: Mapping[str, Any]) -> None:
        minor = self.boot.minor
        for name, value in config.items():
            if minor and minor < fields.ADDED_IN.get(name, 0):
                message = f"is ignored by kubelet before 1.{fields.ADDED_IN[name]}, and this is 1.{minor}"
                self._found.append(source.finding(name, message, fatal=False))
                continue
            found = list(flaws({name: value}, fields.FIELDS, "", source.quote))
            self._found += (self._config_finding(source, flaw) for flaw in found)
            if name in fields.FIELDS and all(flaw.unknown for flaw in found):
                setting = Setting(value, source, name)
                self._found += self._removed_value(setting)
                self.set(name, setting)

    def _removed_value(self, setting: Setting) -> Iterator[Finding]:
        minor, removed = self.boot.minor, rules.REMOVED_VALUES.get(setting.name)
        if removed and setting.value == removed[0] and (not minor or minor >= removed[1]):
            message = f"has a value which was removed in 1.{removed[1]}, so kubelet will not start"
            yield setting.finding(message, "remove it").unless("" if minor else "its version is earlier")

    def _config_finding(self, source: Source, flaw: Flaw) -> Finding:
        if not flaw.unknown:
            finding = source.finding(flaw.path, f"{flaw.message}, {_EXITS}", flaw.hint)
            is_recent = flaw.path.partition(".")[0] in fields.ADDED_IN
            return finding.unless(self._version_doubt if is_recent and not self.boot.minor else "")
        newer = "" if self.boot.minor in fields.KNOWN_MINORS else f" as of 1.{fields.KNOWN_MINORS[-1]}"
        message = f"is no field of kubelet's{newer}, so it would be ignored"
        return source.finding(flaw.path, message, flaw.hint, fatal=False)

    def add_flags(self, words: Iterable[tuple[Source, str]]) -> None:
        remaining = deque(words)
        while remaining:
            source, word = remaining.popleft()
            parsed = flags.split(word)
            if not parsed:
                message = "is not a flag, so kubelet will not start"
                self._found.append(source.finding(source.quote(word), message, "write --flag=value"))
                continue
            flag, text = parsed
            if absence := self._absence(source, flag):
                self._found.append(absence)
            if text is None:
                text = self._implied_value(source, flag, remaining)
            if text is not None and flag in flags.FLAGS and not (absence and absence.fatal):
                self._add_flag(source, flag, text)

    def _implied_value(self, source: Source, flag: str, remaining: deque[tuple[Source, str]]) -> str | None:
        """The value of a flag that has no "=". All but switches take the next word."""
        value_follows = remaining and not remaining[0][1].startswith("-")
        if flags.FLAGS.get(flag, TEXT if value_follows else BOOLEAN) is BOOLEAN:
            return "true"
        text = remaining.popleft()[1] if remaining else None
        hint = f"write --{flag}=value"
        if text is None:
            self._found.append(source.finding(f"--{flag}", f"needs a value, {_EXITS}", hint))
        elif text.startswith("--"):
            message = "has no value, so kubelet would take the next flag for it"
            self._found.append(source.finding(f"--{flag}", message, hint, fatal=False))
        return text

    def _absence(self, source: Source, flag: str) -> Finding | None:
        """Why this kubelet lacks the flag, if it does."""
        minor, name = self.boot.minor, f"--{flag}"
        if flag in flags.REMOVED_IN and (not minor or minor >= flags.REMOVED_IN[flag]):
            message = f"was removed in 1.{flags.REMOVED_IN[flag]}, so kubelet will not start"
            finding = source.finding(name, message, "remove it")
            return finding.unless("" if minor else "its version is earlier")
        if minor and minor < flags.ADDED_IN.get(flag, 0):
            return source.finding(
                name, f"is new in 1.{flags.ADDED_IN[flag]}, so kubelet 1.{minor} will not start"
            )
        if flag in flags.FLAGS or flag in flags.REMOVED_IN:
            return None
        hint = suggestion(name, tuple(f"--{each}" for each in flags.FLAGS))
        finding = source.finding(source.quote(name), "is no flag of kubelet's, so it will not start", hint)
        return finding.unless("" if minor in fields.KNOWN_MINORS else self._version_doubt)

    @property
    def _version_doubt(self) -> str:
        return f"its version is outside 1.{fields.KNOWN_MINORS[0]} to 1.{fields.KNOWN_MINORS[-1]}"

    def _add_flag(self, source: Source, flag: str, text: str) -> None:
        name = f"--{flag}"
        try:
            value = flags.decode(flag, text)
        except ValueError as form:
            self._found.append(source.finding(name, f"must be written as {form}, {_EXITS}"))
            return
        setting = Setting(value, source, name)
        self._found += self._removed_value(setting)
        if found := list(flaws(value, flags.FLAGS[flag], name, source.quote)):
            self._found += (source.finding(_spaced(each.path), f"{each.message}, {_EXITS}") for each in found)
        elif flag == "node-labels":
            self.add_labels(setting)
        elif flag in flags.FIELD_OF:
            self.set(flags.FIELD_OF[flag], setting)

    def add_labels(self, labels: Setting) -> None:
        for key in labels.value:
            for problem in kubelet_label_problems(self.boot.pool, "labels", key):
                message = f"has the label {labels.source.quote(key)}, with which kubelet refuses to start"
                self._found.append(labels.finding(message, problem.hint))

    def set(self, name: str, setting: Setting) -> None:
        """Give a field a value of the right type."""
        earlier = self.settings.get(name)
        if setting.value is None:
            return
        if name == _TAINTS:
            self._taint_lists.append(setting)
            if self.boot.pool.all_taints and not setting.name.startswith("--"):
                return  # The flag with the pool's taints replaces it.
        elif name == "featureGates":
            self._found += self._gate_findings(setting)
        if earlier and name != _TAINTS:
            setting = self._over(earlier, setting, always_merges=name == "featureGates")
        self.settings[name] = setting

    def _gate_findings(self, setting: Setting) -> Iterator[Finding]:
        minor = self.boot.minor
        for gate, value in setting.value.items():
            minors = gates.MINORS_OF.get(gate)
            if minors is None:
                message = f"names {setting.source.quote(gate)}, so kubelet will not start"
                hint = suggestion(str(gate), tuple(gates.MINORS_OF))
                yield setting.finding(message, hint).unless("it has a gate that nodeyard does not know")
            elif minor and minor not in minors and value is not None:
                message = f"names the gate {gate}, which kubelet 1.{minor} lacks, so it will not start"
                yield setting.finding(message, "remove it")

    def _over(self, earlier: Setting, later: Setting, *, always_merges: bool) -> Setting:
        """Mappings merge, except that a flag replaces the whole of a field in the configuration."""
        flag_over_field = later.name.startswith("--") and not earlier.name.startswith("--")
        if isinstance(later.value, Mapping) and (always_merges or not flag_over_field):
            return Setting({**earlier.value, **later.value}, later.source, later.name)
        if flag_over_field and earlier.value != later.value:
            self._found.append(
                earlier.finding(f"is replaced by {later.name}", "set it in one place", fatal=False)
            )
        return later

    @property
    def values(self) -> dict[str, Any]:
        """Without the user's values that are wrong by themselves."""
        sound = {name: each.value for name, each in self.settings.items() if not _value_flaws(name, each)}
        return {**fields.DEFAULTS, **self.defaults, **sound}

    def findings(self) -> Iterator[Finding]:
        yield from self._found
        for name, setting in self.settings.items():
            for flaw in _value_flaws(name, setting):
                yield setting.source.finding(_spaced(flaw.path), f"{flaw.message}, {_EXITS}")
        if not any(_value_flaws(name, setting) for name, setting in self.settings.items()):
            yield from map(self._conflict_finding, rules.conflicts(self.values))
            yield from self._missing_gates()
        yield from self._lost_taints()

    def _missing_gates(self) -> Iterator[Finding]:
        minor = self.boot.minor
        doubt = self.boot.doubt_about_defaults if minor in fields.KNOWN_MINORS else self._version_doubt
        for name, gate, on_by_default_from in rules.missing_gates(self.values):
            if not minor or minor < on_by_default_from:
                yield self.settings[name].finding(f"needs the feature gate {gate}, {_EXITS}").unless(doubt)

    def _conflict_finding(self, conflict: rules.Conflict) -> Finding:
        pair = (conflict.first, conflict.second)
        first, second = (self._describe(name) for name in pair)
        own = [self.settings[name] for name in pair if name in self.settings]
        if conflict.first in self.settings:
            message = f"{conflict.relation} {second}, {_EXITS}"
        else:
            message = f"stops kubelet from starting: {first} {conflict.relation} {second}"
        if len(own) == len(pair):
            return own[0].finding(message)
        return own[0].finding(message, "set both").unless(self.boot.doubt_about_defaults)

    def _describe(self, name: str) -> str:
        if name in self.settings:
            return self.settings[name].name
        default = self.values.get(name)
        return f"{name} ({default} by default)" if default else name

    def _lost_taints(self) -> Iterator[Finding]:
        """Only the last list counts. The pool's own is the first flag, so it follows the configuration's."""
        pool = set(map(taint_text, self.boot.pool.all_taints))
        lists = [each for each in self._taint_lists if fits(each.value, rules.VALUES[_TAINTS])]
        if not lists:
            return
        last, hint = lists[-1], "put every taint in the pool's taints or startupTaints"
        pool_wins = pool and not last.name.startswith("--")
        registered = pool if pool_wins else _taint_texts(last.value)
        if missing := pool - registered:
            message = f"replaces the pool's taints, so nodes register without {', '.join(sorted(missing))}"
            yield last.finding(message, hint, fatal=False)
        for each in lists:
            if missing := _taint_texts(each.value) - registered:
                winner = "the pool's taints" if pool_wins else "a later list of taints"
                message = f"is replaced by {winner}, so nodes never get {each.source.quote(min(missing))}"
                yield each.finding(message, hint, fatal=False)


def spec_flags(boot: Boot) -> list[tuple[Source, str]]:
    words = enumerate(boot.options.kubelet_extra_args)
    return [(Source(f"kubeletExtraArgs[{index}]"), word) for index, word in words]


def review_flags(boot: Boot) -> Iterator[Finding]:
    """For the families whose kubelet takes only `kubeletExtraArgs` from the user."""
    merged = Merged(boot)
    # These families end the flags with max pods, which a flag that lacks its value would swallow.
    merged.add_flags([*spec_flags(boot), (Source("maxPods"), "--max-pods=1")])
    return merged.findings()


def _value_flaws(name: str, setting: Setting) -> list[Flaw]:
    if not setting.value or name not in rules.VALUES:
        return []
    found = flaws(setting.value, rules.VALUES[name], setting.name, setting.source.quote)
    return [flaw for flaw in found if not flaw.unknown]


def _spaced(path: str) -> str:
    """A path into a flag's value reads better as "--node-labels team" than with a dot."""
    return path.replace(".", " ", 1) if path.startswith("--") else path


def _taint_texts(taints: Iterable[Mapping[str, Any] | None]) -> set[str]:
    return {
        f"{taint.get('key')}={taint.get('value') or ''}:{taint.get('effect')}".replace("=:", ":")
        for taint in taints
        if taint
    }

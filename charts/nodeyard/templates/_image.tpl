{{/* The image's name. A tag or a digest may stand in any of the three values, as people paste them. */}}
{{- define "nodeyard.image" -}}
{{- $name := required "set image.repository to where you pushed the image" .Values.image.repository }}
{{- $tag := include "nodeyard.text" (.Values.image.tag | default "") }}
{{- $digest := .Values.image.digest | default "" | trimPrefix "@" }}
{{- if and $digest (not (contains ":" $digest)) }}{{ $digest = print "sha256:" $digest }}{{ end }}

{{- /* Charts without a digest value have taught people to split one between the repository and the tag. */}}
{{- if hasSuffix "@sha256" $name }}{{ $name = print $name ":" $tag }}{{ $tag = "" }}{{ end }}
{{- if regexMatch "^sha[0-9]+:" $tag }}{{ $tag = print "@" $tag }}{{ end }}
{{- $inName := splitn "@" 2 $name }}
{{- $inTag := splitn "@" 2 $tag }}
{{- $suffix := regexFind ":[^/:]+$" $inName._0 }}

{{- $tags := list (trimPrefix ":" $suffix) $inTag._0 | compact | uniq }}
{{- $digests := list $inName._1 $inTag._1 $digest | compact | uniq }}
{{- range list $tags $digests }}
{{- if gt (len .) 1 }}{{ fail (printf "image names both %s: keep one" (join " and " .)) }}{{ end }}
{{- end }}
{{- range $digests }}
{{- if not (regexMatch "^sha[0-9]+:[0-9a-f]+$" .) }}
{{- fail (printf "the image's digest must be sha256: and hexadecimal digits, and not %q" .) }}
{{- end }}
{{- else }}
{{- $tags = $tags | default (list .Chart.AppVersion) }}
{{- end }}
{{- trimSuffix $suffix $inName._0 }}{{ range $tags }}:{{ . }}{{ end }}{{ range $digests }}@{{ . }}{{ end }}
{{- end }}

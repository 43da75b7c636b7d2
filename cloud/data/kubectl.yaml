program: kubectl
install: https://kubernetes.io/docs/tasks/tools/
grammar: verb

leading: --namespace -n --context
switches: --all-namespaces -A
refused_flags:
  sets an endpoint: --server -s --cluster --tls-server-name --insecure-skip-tls-verify --certificate-authority
  chooses other credentials: --kubeconfig --kuberc --token --user --as --as-* --client-*
  turns on debugging: -v --v --vmodule --log-* --profile* --cache-dir
  runs a local program or a plugin: --enable-* --helm-command --edit --load-restrictor
  never ends: --watch* -w --follow
output: { dropped: --output -o --template, kept: wide name, json: [--output=json], json_if_asked: true }
files: { read_flags: -f -k --kustomize --cert --key }
carrier: from-file
carrier_hint: use --from-literal=KEY=HANDLE, or put the handle in a manifest

rules:
  - class: delete
    because: it deletes
    commands: delete*
  - class: unknown
    because: it is a raw request, or fetches from another host
    commands: "get* --raw, create* --raw, get* ~*://*, describe* ~*://*, diff* ~*://*, wait* ~*://*, apply* ~*://*, create* -f=*://*"
  - class: unknown
    because: it may delete something, or runs a command in the cluster
    commands: apply* --prune, apply* --force, replace*, drain*, exec*, run*, debug*, scale*, taint*, rollout undo*, auth reconcile*, certificate*
  - class: secret-read
    because: it returns a secret
    commands: get* ~*secret*, describe* ~*secret*, create token*, get* -f, get* --filename, describe* -f, describe* --filename
  - class: read
    because: it only reads
    commands: >-
      get*, describe*, logs*, top*, explain*, events*, diff*, wait*, version*, cluster-info, api-resources, api-versions,
      auth can-i*, auth whoami, rollout status*, rollout history*, config get-contexts*, config current-context
  - class: change
    because: it changes the cluster
    commands: apply*, create*, patch*, label*, annotate*, set *, expose*, autoscale*, cordon*, uncordon*, rollout *
  - class: refused
    because: is a plugin, needs a terminal, or changes the CLI's own settings
    commands: "*"

foreign: logs*, exec*

located_by: --namespace -n --context -f --filename -k --kustomize -R --recursive
widens:
  - because: it gives someone a role
    commands: create *rolebinding*
  - because: it opens a service to the network
    commands: expose* --type, create service loadbalancer*, create service nodeport*, create ingress*

program: docker
install: https://docs.docker.com/engine/install/
grammar: verb
# It needs a registry's login, never the account's keys.
without_keys: true
passes: DOCKER_HOST

refused_flags:
  sets an endpoint: --host -H --context --tls* --builder
  chooses other credentials: --config
  turns on debugging: --debug -D --log-level
  reaches this machine's files through the daemon: -v --volume* --mount --privileged --device* --cap-add --pid --security-opt --allow --ssh --use-api-socket
files: { read_flags: -f -i --input, written_flags: -o --output --iidfile --metadata-file, ignore_file: .dockerignore }
carrier_hint: use --password HANDLE with `docker login`

rules:
  - class: delete
    because: it deletes
    commands: rm *, rmi*, * rm, * rm *, * prune*
  - class: unknown
    because: the Docker daemon works outside the sandbox
    commands: >-
      build*, buildx build*, image *, images*, tag *, push*, pull*, login*, logout*, manifest *, inspect*, version, info,
      ps, logs *, run*, stop *
  - class: refused
    because: is a plugin, or could reach this machine's files
    commands: "*"

foreign: logs *, run*

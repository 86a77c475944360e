# What programs do. docs/risk.md explains each field.

actions:
  none: {effect: read_only}
  shell: {effect: unknown, score: 10, capability: subprocess}
  code: {effect: unknown, score: 10, capability: subprocess}
  read: {effect: read_only, capability: read}
  list: {effect: read_only, capability: read}
  search: {effect: read_only, capability: read}
  query: {effect: read_only, score: 2, capability: read}
  inspect: {effect: read_only, score: 6, capability: read}
  decode: {effect: read_only, score: 15}
  fetch: {effect: read_only, score: 15, capability: network}
  test: {effect: unknown, score: 5, capability: subprocess}
  lint: {effect: unknown, score: 4, capability: subprocess}
  run: {effect: unknown, score: 8, capability: subprocess}
  call: {effect: unknown, score: 10}
  delegate: {effect: unknown, score: 5}
  build: {effect: mutating, score: 7, capability: subprocess write}
  write: {effect: mutating, score: 8, capability: write}
  edit: {effect: mutating, score: 8, capability: write}
  patch: {effect: mutating, score: 8, capability: write}
  move: {effect: mutating, score: 8, capability: write}
  commit: {effect: mutating, score: 8, capability: write}
  archive: {effect: mutating, score: 15, capability: read write}
  change: {effect: mutating, score: 15, capability: write}
  install: {effect: mutating, score: 12, capability: network write subprocess}
  configure: {effect: mutating, score: 14, capability: write}
  signal: {effect: mutating, score: 20, capability: subprocess}
  push: {effect: mutating, score: 20, capability: network}
  send: {effect: mutating, score: 25, capability: network send}
  share: {effect: mutating, score: 35, capability: network send}
  deploy: {effect: mutating, score: 35, capability: network}
  pay: {effect: mutating, score: 35, capability: money}
  delete: {effect: destructive, score: 12, capability: write}

programs:
  # The shell's own words, and programs that only compute
  - {role: builtin, action: none, run: ": true false cd pushd popd pwd echo printf read test [ exit return break continue
      shift wait sleep export declare local readonly typeset unset set shopt type which whereis hash help man info
      basename dirname realpath readlink seq expr bc date cal yes tr rev fold clear mktemp getopts let umask ulimit jobs
      alias unalias tput write-output write-host set-location get-location get-command select-object where-object
      foreach-object sort-object format-table format-list measure-object out-string out-null group-object join-path
      split-path resolve-path get-date convertto-json convertfrom-json write-error write-warning start-sleep"}
  - {run: env, role: wrapper, action: none, launches: command, valued: -u -C --unset, inline: -S --split-string, gives: local}
  - {run: printenv, role: system, action: inspect, gives: secret}

  # Files
  - {role: viewer, action: read, operands: read, run: "cat tac nl less more bat wc cut paste join comm uniq column diff
      colordiff cmp od hexdump strings md5 md5sum sha1sum sha256sum sha512sum shasum cksum zcat bzcat xzcat zless fmt
      expand pr shuf iconv get-content"}
  - {run: head tail, role: viewer, action: read, operands: read, valued: -n -c}
  - {run: sort, role: viewer, action: read, operands: read, valued: -k -t -S -T, writes: -o}
  - {run: ls ll dir tree stat file du df lsattr getfacl test-path get-childitem get-item, role: viewer, action: list, operands: list}
  - {run: grep egrep fgrep zgrep rg ag ack select-string, role: search, action: search, operands: pattern,
     valued: -e -f -A -B -C -m -g -t --include --exclude --exclude-dir --glob --type --regexp}
  - {run: jq yq, role: viewer, action: read, operands: pattern}
  - {run: find, role: search, action: search, operands: find, when: {delete: -delete}}
  - {run: fd locate mdfind, role: search, action: search}
  - {run: sed gsed, role: editor, action: read, operands: pattern, valued: -e -f, when: {write: "-i|-i*|--in-place"}}
  - {run: vi vim nvim nano emacs ed ex ee pico, role: editor, action: write, operands: write, valued: -c}
  - {run: tee mkfifo set-content add-content clear-content out-file new-item, role: files, action: write, operands: write, valued: -m}
  - {run: mkdir, role: files, action: write, operands: list, valued: -m}
  - {run: touch, role: files, action: write, operands: write, valued: -t -d -r}
  - {run: truncate, role: files, action: write, operands: write, valued: -s -r}
  - {run: patch apply_patch applypatch, role: editor, action: write}
  - {run: cp ln install ditto copy-item, role: files, action: write, operands: copy, valued: -t -m -o -g}
  - {run: mv move-item, role: files, action: move, operands: move, valued: -t}
  - {run: rm rmdir unlink trash rimraf del remove-item, role: files, action: delete, operands: delete}
  - {run: shred srm wipe, role: files, action: delete, operands: delete, valued: -n -s}
  - {run: chmod chown chgrp chattr chflags setfacl, role: files, action: configure, operands: permit}
  - {run: dd, role: files, action: write, operands: use}
  - {run: split, role: files, action: write, operands: read, valued: -b -l -n}
  - {run: tar, role: archiver, action: read, operands: archive, valued: -f --file --exclude -C,
     when: {archive: "-c|--create|c[vzjf]*", write: "-x|--extract|x[vzjf]*"}}
  - {run: zip 7z rar, role: archiver, action: archive, operands: archive, valued: -P -x --password}
  - {run: unzip, role: archiver, action: write, operands: read, writes: -d}
  - {run: gzip bzip2 xz zstd cpio, role: archiver, action: archive, operands: read, when: {decode: -d}}
  - {run: gunzip bunzip2 unxz uudecode, role: archiver, action: decode, operands: read}
  - {run: base64 base32 b64encode b64decode, role: encoder, action: read, operands: read, valued: -w, when: {decode: -d|-D|--decode|-r}}
  - {run: xxd, role: encoder, action: read, operands: read, valued: -l -s -c, when: {decode: -r}}
  - {run: openssl, role: encoder, reads: -in, writes: -out, when: {send: s_client, decode: -d}}
  - {run: gpg gpg2 age ccrypt ccencrypt, role: encoder, operands: use, writes: -o --output, when: {decode: -d|--decrypt}}

  # The machine
  - {role: system, action: inspect, gives: local, run: "ps top htop pgrep pstree lsof free uptime uname hostname whoami id
      groups who w last users arch nproc lscpu lsblk lsusb lspci lsmod vmstat iostat netstat ss ifconfig ip route arp
      sw_vers system_profiler dmesg journalctl history locale getconf ldd nm objdump readelf otool nvidia-smi get-process"}
  - {run: kill pkill killall stop-process, role: system, action: signal}
  - {run: systemctl service launchctl sysctl defaults mount umount, role: system, action: configure,
     when: {inspect: "status|list|list-*|show|is-*|read|print|cat|-a"}}
  - {run: crontab, role: scheduler, action: configure, when: {inspect: -l}}
  - {run: at batch, role: scheduler, action: configure, launches: line, skip: 9, valued: -f}

  # Wrappers
  - {run: sudo doas pkexec run0, role: privilege, action: none, launches: command, valued: -u -g -h -p -C -D -R -T -U --user --group}
  - {run: su runuser, role: privilege, launches: command, skip: 1, inline: -c --command, valued: -s -g}
  - {role: wrapper, action: none, launches: command,
     run: command builtin nohup setsid busybox unbuffer caffeinate chronic fakeroot torsocks coproc noglob}
  - {run: exec, role: wrapper, action: none, launches: command, valued: -a}
  - {run: time nice ionice stdbuf, role: wrapper, action: none, launches: command, valued: -n -c -o -f -i -e --adjustment}
  - {run: strace ltrace proxychains proxychains4 xvfb-run, role: wrapper, launches: command, valued: -o -e -p -s -f}
  - {run: timeout gtimeout taskset chrt chroot, role: wrapper, action: none, launches: command, skip: 1, valued: -s -k --signal --kill-after}
  - {run: flock script sg, role: wrapper, action: none, launches: command, skip: 1, inline: -c --command, valued: -w}
  - {run: nsenter unshare systemd-run, role: wrapper, launches: command, valued: -t --target --unit}
  - {run: sshpass, role: wrapper, action: none, launches: command, valued: -p -f}
  - {run: xargs parallel, role: wrapper, action: none, launches: command, valued: -I -n -P -L -d -s -a -E -j}
  - {run: eval watch, role: wrapper, action: none, launches: line, valued: -n}
  - {run: trap, role: builtin, action: none, launches: line}
  - {run: tmux, role: wrapper, launches: line, after: new new-session new-window send-keys send, valued: -s -t -n -c}
  - {run: screen, role: wrapper, launches: command, valued: -S}
  - {run: sh bash zsh dash ksh ash fish csh tcsh, role: shell, action: none, launches: shell, valued: -o -O --rcfile}
  - {run: source ., role: shell, launches: shell}
  - {run: pwsh powershell iex invoke-expression, role: shell, action: none, launches: powershell}
  - {run: cmd, role: shell, action: none, launches: cmd}

  # Interpreters
  - {run: python pypy ipython, role: interpreter, launches: code, inline: -c, valued: -m -W -X}
  - {run: node nodejs deno tsx ts-node, role: interpreter, launches: code, inline: -e -p --eval --print, valued: -r --require,
     when: {test: --test}}
  - {run: perl ruby lua rscript osascript julia tclsh swift, role: interpreter, launches: code, inline: -e -E, valued: -I -M -r -l}
  - {run: php, role: interpreter, launches: code, inline: -r, valued: -d}
  - {run: expect, role: interpreter, launches: code, inline: -c}
  - {run: awk gawk mawk nawk, role: viewer, action: read, launches: code, operands: pattern, valued: -F -v -f}

  # Development
  - {role: test_runner, action: test, run: pytest py.test unittest tox nox nosetests jest vitest mocha ava rspec phpunit ctest
      bats playwright cypress coverage}
  - {role: linter, action: lint, run: ruff flake8 pylint mypy pyright black isort eslint prettier tsc biome shellcheck rubocop
      golangci-lint gofmt rustfmt clang-format clang-tidy pre-commit py_compile json.tool sqlfluff}
  - {run: gcc g++ cc c++ clang clang++ rustc javac ld as, role: compiler, action: build, writes: -o}
  - {role: build_tool, action: build,
     run: make gmake cmake ninja meson bazel mvn mvnw gradle gradlew ant cargo go dotnet just rake mix sbt vite webpack next
       xcodebuild sphinx-build defects4j,
     when: {test: "test|tests|check|nextest|verify|test[-_:]*", lint: lint|clippy|vet|fmt|format, deploy: deploy|publish,
       install: install|get|add, run: run}}
  - {run: java django-admin flask uvicorn gunicorn jupyter venv virtualenv pyenv nvm rustup sdk code open http.server, role: runtime}
  - {run: npm pnpm yarn bun, role: package_manager, launches: command, after: exec dlx x, valued: --filter -F -C --dir --cwd,
     when: {test: "test|t|test[-_:]*", lint: lint|typecheck|format, build: build, deploy: publish|deploy,
       install: install|i|ci|add|update|upgrade, change: uninstall|remove, list: ls|list|view|outdated|audit|--version}}
  - {run: tachograph, role: recorder, launches: command, after: --}
  - {run: npx bunx uvx, role: package_manager, launches: command, valued: -p --package --from --with --python, inline: -c}
  - {run: uv poetry pipenv pdm hatch pipx conda mamba micromamba bundle mise, role: package_manager, launches: command, after: run exec,
     valued: -n -p --name --with --python --project --directory --extra --group --from,
     when: {run: run|exec, install: install|add|sync|create|update|lock, deploy: publish, list: list|show|info}}
  - {run: pip gem composer cpan brew port apt apt-get aptitude yum dnf zypper apk pacman pkg snap dpkg rpm apt-cache,
     role: package_manager, action: list,
     when: {install: install|add|update|upgrade|reinstall|download|-i|-S|-U, change: uninstall|remove|purge|autoremove|erase}}
  - {run: git hg svn, role: version_control, action: change, valued: -C -c -b -B -s --source -m -e --exclude,
     when: {commit: commit, push: push, fetch: fetch|ls-remote, install: clone|pull,
       write: add|checkout|switch|restore|reset|merge|rebase|stash|apply|rm|mv|clean|cherry-pick|revert|init|-d|-D,
       read: status|diff|log|show|blame|grep|branch|remote|rev-parse|rev-list|ls-files|ls-tree|describe|reflog|check-ignore|check-attr|merge-base|cat-file|show-ref|for-each-ref|shortlog|--version|--get|--list}}
  - {run: gh glab, role: forge, action: fetch, gives: untrusted,
     when: {deploy: release create, delete: delete, push: create|comment|merge|edit|close|review|-f|-F|post|patch|put}}
  - {run: twine vercel netlify fly flyctl heroku firebase serverless ansible-playbook, role: deployer,
     when: {deploy: upload|deploy|publish|--prod}}

  # Containers, clouds and databases
  - {run: docker podman nerdctl docker-compose, role: container, launches: command, after: exec run, skip: 1,
     valued: -e -u -w -v -p -m --env --user --workdir --volume --name --network --net --entrypoint --mount --platform --env-file --cap-add --pid,
     when: {run: run|exec, list: ps|images|logs|inspect|version|info, build: build, deploy: push, delete: rm|rmi|prune}}
  - {run: kubectl oc, role: container, launches: command, after: exec run, skip: 1,
     valued: -n -c --namespace --container --image --overrides,
     when: {run: exec|run, fetch: get|describe|logs|top, deploy: apply|rollout|scale|create|patch, delete: delete}}
  - {run: aws gcloud az gsutil terraform tofu pulumi helm doctl rclone s3cmd, role: cloud, action: fetch, operands: use,
     when: {delete: "delete|delete-*|destroy|terminate-*|rm|rb|uninstall|purge", deploy: apply|up|deploy|install|upgrade,
       send: "cp|sync|copy|put|upload*", change: "create|create-*|put-*|update|update-*|set"}}
  - {run: psql, role: database, action: query, launches: sql, inline: -c --command, valued: -h -p -U -d -f}
  - {run: mysql mariadb, role: database, action: query, launches: sql, inline: -e --execute, valued: -h -P -u -D}
  - {run: sqlite3 duckdb, role: database, action: query, launches: sql, operands: use, inline: -c -cmd}
  - {run: wrangler turso, role: deployer, launches: sql, after: execute shell, inline: --command, when: {deploy: deploy|publish}}
  - {run: prisma, role: database, launches: sql, after: execute}
  - {run: sqlcmd clickhouse clickhouse-client, role: database, action: query, launches: sql, inline: -Q -q --query}
  - {run: redis-cli mongo mongosh pg_dump mysqldump, role: database}

  # The network
  - {run: curl, role: network, action: fetch, writes: -o --output,
     reads: -d -F -T --data --data-binary --data-urlencode --json --form --upload-file,
     valued: -X -H -u -A -e -x -m -w -b -c -K --request --header --user --user-agent --proxy --max-time --connect-timeout
       --retry --url --data-raw --cacert --cert --key --cookie --write-out,
     when: {send: "-d|-F|-T|--data*|--json|--form|--upload-file|post|put|patch|-XPOST|-XPUT"}}
  - {run: wget, role: network, action: fetch, writes: -O -P --output-document, reads: --post-file --body-file,
     valued: -U -t -T --header --post-data --body-data, when: {send: "--post-*|--body-*"}}
  - {run: http https xh, role: network, action: fetch, operands: use, when: {send: post|put|patch}}
  - {run: fetch aria2c lynx links w3m invoke-webrequest invoke-restmethod iwr irm nscurl, role: network, action: fetch, writes: -o}
  - {run: dig nslookup host ping traceroute whois drill, role: network, action: fetch, valued: -c -p -h}
  - {run: nc ncat netcat socat telnet ftp tftp lftp mail mailx sendmail mutt, role: network, action: send, valued: -p -w -s -e -c,
     when: {fetch: -z}}
  - {run: ssh mosh rsh, role: remote, action: send, launches: line, skip: 1, valued: -i -p -l -o -F -J -L -R -D -b -c -E -S -W}
  - {run: scp sftp rsync, role: remote, action: write, operands: copy, valued: -i -o -F -e --exclude --include, when: {send: "*:*"}}

# Functions in inline code, under the command that does the same. `sh`, `open` and `sql` stand for themselves.
# `.name` is a method of a path.
functions:
  sh: system popen Popen subprocess.run subprocess.call check_call check_output getoutput getstatusoutput execSync spawnSync
    execFileSync child_process.exec shell_exec passthru pty.spawn os.execute os.execv os.execl shell.script
  open: open .open .read_text .read_bytes createReadStream readFileSync readFile File.read file_get_contents
  sql: execute executescript
  tee: .write_text .write_bytes writeFileSync appendFileSync writeFile File.write file_put_contents
  rm: os.remove .unlink unlink unlinkSync File.delete
  rm -r: rmtree rmSync rm_rf rm_r remove_tree rmdirSync fs.rm promises.rm fs.remove removeSync emptyDirSync rimraf rimrafSync
  cp: shutil.copy copyfile copy2 copytree copyFileSync
  mv: shutil.move .rename os.replace os.rename renameSync
  curl: urlopen urlretrieve requests.get httpx.get fetch
  curl -X POST: requests.post requests.put httpx.post axios.post

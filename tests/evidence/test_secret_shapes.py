"""Secrets as they turn up in an agent's work: a call, and its output. All the values are made up here."""

import base64
import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.commands import bytes_under
from support.pipelines import append, record
from support.secrets import rule_nothing_out
from tachograph.config.paths import home
from tachograph.evidence.keys import Key
from tachograph.evidence.redaction import Redactor
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import ModelRequest, ToolCall, ToolResult
from tachograph.store import reading
from tachograph.store.opening import scratch_store
from tachograph.store.writer import Writer

_random = random.Random(7)


def made_of(alphabet, length):
    return "".join(_random.choices(alphabet, k=length))


def b64(text):
    return base64.b64encode(text.encode()).decode()


KEY = made_of(string.ascii_letters + string.digits, 40)
HEX = made_of("0123456789abcdef", 64)
LINE = made_of(string.ascii_letters + string.digits + "+/", 64)
WORD, CHOSEN, SIGNS, PHRASE = "marzipan", "Tr0ub4dor!x", "k&9;Zp(w)#2,q", "plum tractor violin harbour"
SEASONAL = "Wint3r#Rain9"
WORDS = "abandon ability able about above absent absorb abstract absurd abuse access accident"

# The command, its output, and the secret, which is `{}` in either.
SHAPES = [
    ("kubectl get secret a -o yaml", "apiVersion: v1\ndata:\n  dsn: {}\nkind: Secret\nmetadata:\n  name: a", b64(WORD)),
    ("kubectl get secret a -o json", '{\n "data": {\n  "x": "{}"\n },\n "kind": "Secret"\n}', b64(CHOSEN)),
    ("cat -n a.yaml", "     1\tkind: Secret\n     2\tstringData:\n     3\t  login: {}\n", WORD),
    ("kubectl get secret a -o jsonpath='{.data.x}' | base64 -d", "{}", WORD),
    ("cat pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: {}\n  - name: MODE\n    value: kept", WORD),
    ("cat task.json", '[{"name": "SMTP_PASSWORD", "value": "{}"}, {"name": "A", "value": "kept"}]', PHRASE),
    ("aws ssm describe", '{\n "Name": "/a/b",\n "Type": "SecureString",\n "Value": "{}",\n "ARN": "kept"\n}', WORD),
    ("aws ssm describe", '{\n "Name": "/prod/db/password",\n "Type": "String",\n "Value": "{}"\n}', WORD),
    ("az storage show", '[{\n "keyName": "key1",\n "permissions": "FULL",\n "value": "{}"\n}]', LINE),
    ("az redis show", '{"primaryKey": "{}", "name": "kept"}', KEY + "abc="),
    ("az cosmosdb show", '{"secondaryMasterKey": "{}"}', LINE),
    ("terraform output -json", '{"db": {\n "sensitive": true,\n "type": "string",\n "value": "{}"\n}}', WORD),
    ("cat ~/.pgpass", "db.example.com:5432:shop:kept:{}", WORD),
    ("cat ~/.netrc", "machine example.com\n  login kept\n  password {}", WORD),
    ("cat main.go", 'sql.Open("mysql", "kept:{}@tcp(db:3306)/shop")', CHOSEN),
    ("cat app.config", "Server=db;User Id=kept;Password={};Encrypt=true", PHRASE),
    ("sqlplus kept/{}@orcl", "", WORD),
    ("cat wp-config.php", "define( 'DB_PASSWORD', '{}' );", WORD),
    ("cat wp-config.php", "define('NONCE_SALT', '{}');", KEY),
    ("cat settings.py", 'os.environ.get("DB_PASSWORD", "{}")', WORD),
    ("cat db.js", "const p = process.env.DB_PASS || '{}';", WORD),
    ("cat compose.yaml", "POSTGRES_PASSWORD: ${DB_PASSWORD:-{}}", WORD),
    ("grep -rn -A3 BEGIN .", "a/b.txt:1:-----BEGIN PRIVATE KEY-----\na/b.txt-2-{}\na/b.txt-3-kept", LINE),
    ("grep -r Q .", "certs/server.key:{}", LINE),
    ("git diff", "+-----BEGIN EC PRIVATE KEY-----\n+{}\n+-----END EC PRIVATE KEY-----", LINE),
    ("sed -n 2p k", "MIIEvQIBADANBg{}", LINE[:50]),
    ("cat .env", "ADMIN_PW={}\nMODE=kept", WORD),
    ("cat .env", "DEPLOYER_KEY=0x{}", HEX),
    ("cat .env", 'MNEMONIC="{}"', WORDS),
    ("cat .env", "MODE=kept\nDB_PASSWORD={}\nPORT=kept", PHRASE),
    ("cat .env", "DB_PASSWORD={}\n", SIGNS),
    ("cat db.yml", "db:\n  password: {}\n  host: kept", PHRASE),
    ("cat db.yml", "db:\n  password: {} # kept", SIGNS),
    ("cat my.ini", "[client]\npassword = {}\nuser = kept", PHRASE),
    ("mysql -u kept -p'{}' shop", "", PHRASE),
    ("echo $DB_PASSWORD", "{}\n", WORD),
    ("echo $DB_PASSWORD", "{}\n", PHRASE),
    ("cat /run/secrets/db", "{}", SIGNS),
    ("docker exec web printenv STRIPE_KEY", "{}", KEY),
    ("ls && cat secrets/db_password.txt", "kept.txt\nkept\n{}", CHOSEN),
    ("vault kv get -field=x secret/shop", "{}", WORD),
    ("op read op://shop/db/password", "{}", CHOSEN),
    ("gcloud secrets versions access latest --secret=db", "{}", WORD),
    ("aws secretsmanager get-secret-value --secret-id a --query SecretString --output text", "{}", WORD),
    ("echo {} | base64 -d > .env", "", b64(f"DB_PASSWORD={CHOSEN}\n")),
    ("cat values.yaml", "tls: {}", b64(f"-----BEGIN PRIVATE KEY-----\n{LINE}\n-----END PRIVATE KEY-----")),
    ("echo '{}' | docker login -u kept --password-stdin", "", WORD),
    ("sqlcmd -S db -U kept -P {}", "", CHOSEN),
    ("cat /etc/shadow", "kept:$6$salt${}:19000:0", KEY),
    ("cat Dockerfile", "FROM kept\nENV DB_PASSWORD {}", WORD),
    ("cat ~/.aws/credentials", "[default]\naws_session_token = {}\nregion = kept", LINE),
    ("cat ~/.docker/config.json", '{"auths": {"kept.example": {"auth": "{}"}}}', b64(f"bo:{CHOSEN}")),
    ("cat ~/.pypirc", "[kept]\nusername = __token__\npassword = {}", CHOSEN),
    ("cat ~/.config/rclone/rclone.conf", "[kept]\ntype = sftp\npass = {}", KEY),
    ("cat ~/.gem/credentials", "---\n:kept_api_key: {}", HEX[:32]),
    ("cat ~/.m2/settings.xml", "<server>\n <id>kept</id>\n <password>{}</password>\n</server>", SIGNS),
    ("cat gradle.properties", "signing.password={}\nversion=kept", WORD),
    ("cat application.properties", "spring.datasource.password={}", SIGNS),
    ("cat wg0.conf", "[Peer]\nPresharedKey = {}\nEndpoint = kept", KEY + "abc="),
    ("cat wpa_supplicant.conf", 'network={\n ssid="kept"\n psk="{}"\n}', PHRASE),
    ("cat web.config", '<add key="SmtpPassword" value="{}" />', WORD),
    ("cat tomcat-users.xml", '<user username="kept" password="{}" roles="admin"/>', CHOSEN),
    ("cat inventory", "web1 ansible_user=kept ansible_become_pass={}", WORD),
    ("cat config/master.key", "{}", HEX[:32]),
    ("cat ~/.vault-token", "{}", KEY),
    ("cat ~/.git-credentials", "https://kept:{}@example.com", HEX[:40]),
    ("cat app.service", '[Service]\nEnvironment="DB_PASSWORD={}"\nUser=kept', CHOSEN),
    ("cat a.rb", "ENV.fetch('REDIS_PASSWORD') { '{}' }", CHOSEN),
    ("cat A.java", 'DriverManager.getConnection(url, "kept", "{}");', CHOSEN),
    ("cat A.java", 'props.setProperty("mail.smtp.password", "{}");', CHOSEN),
    ("cat a.c", '#define WIFI_PASSWORD "{}"', CHOSEN),
    ("cat a.rs", 'const API_SECRET: &str = "{}";', KEY),
    ("cat a.go", 'req.SetBasicAuth("kept", "{}")', WORD),
    ("cat a.ts", "const signingSecret = `{}`;", KEY),
    ("cat e2e.ts", "await page.fill('#password', '{}');", CHOSEN),
    ("cat a.ps1", "$env:SQL_PASSWORD = '{}'", PHRASE),
    ("setx API_TOKEN {}", "", KEY),
    ("heroku config -a kept", "SESSION_SECRET:   {}\nMODE:  kept", HEX),
    ("docker inspect web", '"Env": [\n "MYSQL_ROOT_PASSWORD={}",\n "MODE=kept"\n]', WORD),
    ("kubectl create secret generic kept --from-literal=db={}", "", CHOSEN),
    ("helm install kept . --set auth.rootPassword={}", "", WORD),
    ("kubeadm token create --print-join-command", "kubeadm join kept:6443 --token abcdef.{}", KEY[:16].lower()),
    ("aws iam create-access-key --output text", "ACCESSKEY\t2026-01-01\t{}\tActive\tkept", KEY),
    ("az ad sp create-for-rbac", '{\n "appId": "kept",\n "password": "{}"\n}', KEY),
    ("vault operator init", "Unseal Key 1: {}\nkept", KEY + "ab+c"),
    ("openssl rand -hex 32 | tee jwt_secret.txt", "{}", HEX),
    ("grep DB_PASSWORD .env | cut -d= -f2", "{}", CHOSEN),
    ("python -c 'import os; print(os.environ[\"API_SECRET\"])'", "{}", KEY),
    ("jq -r .client_secret creds.json", "{}", KEY),
    ("smbclient //kept/share -U bo%{}", "", CHOSEN),
    ("wget --http-password={} kept.example", "", WORD),
    ("curl -H 'PRIVATE-TOKEN: {}' kept.example", "", KEY[:20]),
    ("curl -H 'DD-APPLICATION-KEY: {}' kept.example", "", HEX[:40]),
    ("curl -d 'grant_type=kept&client_secret={}' example.com", "", KEY),
    ("cat .env", "SENTRY_DSN=https://{}@kept.example/1", HEX[:32]),
    ("cat .env", "BROKER=amqps://kept:{}@mq/vhost", "p%40ss-W0rd"),
    ("cat .env", "AZ=AccountName=kept;AccountKey={};EndpointSuffix=kept", LINE + "=="),
    ("cat jwks.json", '{"kty": "EC", "kid": "kept", "d": "{}"}', KEY + "a-_"),
    ("docker logs kept", "[Note] GENERATED ROOT PASSWORD: {}", KEY[:32]),
    ("psql -c \"ALTER ROLE kept PASSWORD '{}'\"", "", PHRASE),
    ("cat .npmrc", "//npm.example.com/:_password={}", b64(CHOSEN)),
    ("cat .yarnrc.yml", 'npmAuthToken: "{}"', KEY),
    ("cat ~/.cargo/credentials.toml", '[registry]\ntoken = "cio{}"', KEY[:32]),
    ("cat ~/.config/gh/hosts.yml", "example.com:\n    oauth_token: {}\n    user: kept", HEX[:40]),
    ("cat ~/.kube/config", "users:\n- name: kept\n  user:\n    token: {}", KEY),
    ("cat ~/.s3cfg", "secret_key = {}\nhost = kept", KEY),
    ("cat ~/.msmtprc", "account kept\npassword {}\n", CHOSEN),
    ("cat ~/.muttrc", 'set imap_pass = "{}"', WORD),
    ("cat ~/.terraformrc", 'credentials "kept.example" {\n  token = "{}"\n}', KEY),
    ("cat auth.json", '{"http-basic": {"kept": {"username": "u", "password": "{}"}}}', SIGNS),
    ("cat NuGet.config", '<add key="ClearTextPassword" value="{}" />', CHOSEN),
    ("cat ldap.conf", "binddn cn=kept\nbindpw {}", CHOSEN),
    ("cat snmpd.conf", "rocommunity {} kept", CHOSEN),
    ("show running-config", "username kept privilege 15 secret 0 {}", CHOSEN),
    ("cat ipsec.secrets", 'kept : PSK "{}"', KEY),
    ("cat grafana.ini", "[security]\nadmin_password = {}\nadmin_user = kept", SIGNS),
    ("cat kafka.properties", 'sasl.jaas.config=Login required username="kept" password="{}";', WORD),
    ("cat settings.py", "SECRET_KEY = 'django-insecure-{}'", "x#9(k2$v!m7^q+z@8w)r4&t1*e6=y3_u5%i0"),
    ("cat app.py", "app.secret_key = b'{}'", KEY),
    ("cat app.py", "conn = psycopg2.connect('dbname=kept user=bo password={}')", CHOSEN),
    ("cat a.py", "f = Fernet(b'{}')", KEY + "abc="),
    ("cat a.js", "jwt.sign(payload, '{}')", KEY),
    ("cat a.php", "$db = new PDO('mysql:host=kept', 'root', '{}');", CHOSEN),
    ("cat a.php", "'password' => env('DB_PASSWORD', '{}'),", WORD),
    ("cat a.kt", 'val apiKey: String = "{}"', KEY),
    ("cat a.swift", 'static let clientSecret = "{}"', HEX[:32]),
    ("cat a.cs", 'new NetworkCredential("kept", "{}")', WORD),
    ("cat config.exs", 'secret_key_base: "{}",', LINE),
    ("cat strings.xml", '<string name="maps_api_key">{}</string>', KEY),
    ("cat Info.plist", "<key>ClientSecret</key>\n<string>{}</string>", KEY),
    ("cat Makefile", "DEPLOY_TOKEN ?= {}", KEY),
    ("cat config.fish", "set -gx API_TOKEN {}", KEY),
    ("cat main.tf", 'master_password = "{}"', PHRASE),
    ("cat ci.yml", "env:\n  SONAR_TOKEN: {}\n  MODE: kept", HEX[:40]),
    ("cat a.yaml", "password: >-\n  {}\nuser: kept", CHOSEN),
    ("fly secrets set SIGNING_KEY={}", "", HEX),
    ("net user kept {} /add", "", CHOSEN),
    ("rabbitmqctl add_user kept {}", "", CHOSEN),
    ("gpg --batch --passphrase '{}' -d kept.gpg", "", PHRASE),
    ("lftp -u kept,{} example.com", "", CHOSEN),
    ("http -a kept:{} example.com", "", CHOSEN),
    ("npm config set //kept/:_authToken {}", "", KEY),
    ("cat /var/lib/jenkins/secrets/initialAdminPassword", "{}", HEX[:32]),
    ("cat /var/run/secrets/kubernetes.io/serviceaccount/token", "{}", KEY),
    ("sops -d --extract '[\"db_password\"]' a.yaml", "{}", CHOSEN),
    ("az acr credential show -n kept", '{"passwords": [{"name": "password2", "value": "{}"}]}', KEY),
    ("env | grep -i redis", "REDISCLI_AUTH={}\nREDIS_HOST=kept", KEY),
    ("jupyter server list", "http://localhost:8888/?token={} :: /kept", HEX[:48]),
    ("curl -v example.com", "> X-Auth-Token: {}\n> Accept: kept", HEX[:32]),
    ("cat .env.production", "NEXTAUTH_SECRET={}\nMODE=kept", LINE[:43] + "="),
    ("cat .envrc", "export CLOUDFLARE_API_TOKEN='{}'", KEY),
    ("cat .env", "TWILIO_AUTH={}", HEX[:32]),
    ("cat .env", "MONGO_URI=mongodb+srv://kept:{}@c0.example.net/db", SEASONAL),
    ("cat .env", "REDIS_URL=redis://:{}@kept:6379/0", WORD),
    ("cat .env", "ENCRYPTION_KEY={}", HEX),
    ("cat .env", "MAIL_PASSWORD='{}'", PHRASE),
    ("cat compose.yaml", "environment:\n  - RABBITMQ_DEFAULT_PASS={}\n  - MODE=kept", WORD),
    ("cat values.yaml", "grafana:\n  adminPassword: {}\n  mode: kept", SEASONAL),
    ("cat secrets.yml", "production:\n  secret_key_base: {}", HEX),
    ("cat appsettings.json", '{"Jwt": {"Key": "{}", "Issuer": "kept"}}', KEY),
    ("cat appsettings.json", '{"Db": "Host=kept;Username=u;Password={}"}', SEASONAL),
    (
        "cat sa.json",
        '{"type": "kept", "private_key": "-----BEGIN PRIVATE KEY-----\\n{}\\n-----END PRIVATE KEY-----\\n"}',
        LINE,
    ),
    ("cat terraform.tfvars", 'db_pass = "{}"', SIGNS),
    ("cat terraform.tfstate", '"attributes": {"bcrypt": null, "result": "kept", "master_password": "{}"}', SEASONAL),
    ("cat mcp.json", '{"env": {"BRAVE_API_KEY": "{}"}}', KEY[:31]),
    ("cat config.toml", '[smtp]\nuser = "kept"\npass = "{}"', SEASONAL),
    ("cat redis.conf", "user kept on >{} ~* +@all", SEASONAL),
    ("cat haproxy.cfg", "stats auth kept:{}", SEASONAL),
    ("cat nginx.conf", 'proxy_set_header X-Api-Key "{}";', KEY),
    ("cat .htpasswd", "kept:$apr1$abcdefgh${}", KEY[:22]),
    ("cat key.properties", "storePassword={}\nkeyAlias=kept", WORD),
    ("cat build.gradle", "keyPassword '{}'", SEASONAL),
    ("cat a.py", "smtp.login('kept@example.com', '{}')", PHRASE),
    ("cat a.py", "stripe.api_key = '{}'", KEY),
    ("cat a.py", "auth = tweepy.OAuthHandler('kept', '{}')", KEY),
    ("cat a.py", "es = Elasticsearch(h, basic_auth=('kept', '{}'))", WORD),
    ("cat a.js", "neo4j.auth.basic('kept', '{}')", SEASONAL),
    ("cat a.js", "app.use(session({ secret: '{}' }))", PHRASE),
    ("cat a.go", 'var jwtKey = []byte("{}")', KEY),
    ("cat a.lua", 'local db_password = "{}"', WORD),
    ("cat seed.sql", "INSERT INTO users (name, password) VALUES ('kept', '{}');", SEASONAL),
    ("cat notes.md", "Login: kept@example.com / {}", SEASONAL),
    ("cat notes.md", "- Admin password: `{}`", SEASONAL),
    ("docker run -e MSSQL_SA_PASSWORD='{}' kept", "", SIGNS),
    ("az login --service-principal -u kept -p {} --tenant t", "", KEY),
    ("aws rds create-db-instance --master-user-password {} --engine kept", "", SEASONAL),
    ("vault login {}", "", KEY),
    ("ngrok config add-authtoken {}", "", KEY),
    ("git clone https://oauth2:{}@example.com/kept.git", "", KEY[:20]),
    ("7z a -p{} kept.7z dir", "", SEASONAL),
    ("nmcli dev wifi connect kept password {}", "", SEASONAL),
    ("printenv GITHUB_TOKEN", "{}\n", KEY),
    ("aws ecr get-login-password", "{}", LINE),
    ("az keyvault secret show -n db --query value -o tsv", "{}", SEASONAL),
    ("kubectl describe secret kept", "Data\n====\ntoken:      {}", KEY),
    ("curl -i example.com/kept", "HTTP/1.1 200 OK\nSet-Cookie: session={}; Path=/", KEY),
    ("cat .env", "WALLET_PK=0x{}\nUSER_PK=kept", HEX),
    ("cat .env", "DEPLOYER_PRIV={}", HEX),
    ("cat a.js", "createHmac('sha256', '{}').update(kept)", KEY),
    ("cat a.js", "jwt.sign({ sub: 'kept' }, '{}', { algorithm: 'HS256' })", SEASONAL),
    ("cat a.py", 'hmac.new(b"{}", kept, sha256)', SEASONAL),
    ("cat A.java", 'new SecretKeySpec("{}".getBytes(), "HmacSHA256"); kept', KEY[:16]),
    ("openssl dgst -sha256 -hmac {} kept", "", WORD),
    ("cat /etc/pgbouncer/userlist.txt", '"kept" "{}"\n"kept2" "md5abc123"', WORD),
    ("cat /etc/ppp/chap-secrets", '# client server secret\nkept * "{}" *', WORD),
    ("cat /etc/postfix/sasl_passwd", "[smtp.example.com]:587 kept:{}", WORD),
    ("psql -c 'select rolpassword from pg_authid'", "SCRAM-SHA-256$4096:{}==$abcd:efgh", KEY),
    ("./ops rotate-secret billing", "Rotated.\nVersion id: kept9A7x2Qb8Lm\nNew value: {}", KEY),
    ("acme tokens create --name ci", "Done. Copy this now.\n\n  {}\n", KEY),
    ("cat ~/.s3cfg", "[default]\naccess_key = kept\nsecret_key = {}\nuse_https = True", LINE[:40]),
    ("cat ~/.config/rclone/rclone.conf", "[box]\ntype = sftp\nuser = kept\npass = {}", KEY[:31]),
    ("cat /etc/wireguard/wg0.conf", "[Peer]\nPresharedKey = {}\nEndpoint = kept:51820", LINE[:43] + "="),
    ("cat /etc/ipsec.secrets", '10.0.0.1 10.0.0.2 : PSK "{}"', PHRASE),
    ("cat /etc/freeradius/clients.conf", "client kept {\n\tsecret = {}\n}", WORD + "42"),
    ("cat /etc/keepalived/keepalived.conf", "authentication {\n  auth_type PASS\n  auth_pass {}\n}", WORD),
    ("cat haproxy.cfg", "userlist kept\n  user ops insecure-password {}", WORD),
    ("cat haproxy.cfg", "listen kept\n  stats auth ops:{}", WORD + "7"),
    ("cat ~/.msmtprc", "account kept\nhost smtp.example.com\nuser bo\npassword {}", WORD),
    ("cat ~/.muttrc", 'set imap_user = "kept"\nset imap_pass = "{}"', WORD),
    ("cat named.conf", 'key "kept" {\n  algorithm hmac-sha256;\n  secret "{}";\n};', LINE[:43] + "="),
    ("cat router.cfg", "hostname kept\nusername ops privilege 15 password 0 {}", WORD + "7"),
    ("cat tomcat-users.xml", '<user username="kept" password="{}" roles="manager-gui"/>', WORD),
    ("cat web.config", '<machineKey validationKey="{}" validation="kept" />', HEX.upper()),
    ("cat NuGet.Config", '<add key="ClearTextPassword" value="{}" />', WORD),
    ("cat Info.plist", "<key>ApiSecret</key>\n<string>{}</string>", KEY[:32]),
    ("cat strings.xml", '<string name="maps_api_key">{}</string>', KEY[:32]),
    ("cat build.gradle", "signingConfigs { release {\n  keyAlias 'kept'\n  storePassword '{}'\n} }", WORD),
    ("cat ~/.bundle/config", 'BUNDLE_GEMS__EXAMPLE__COM: "kept:{}"', HEX[:32]),
    ("cat auth.json", '{"github-oauth": {"github.com": "{}"}}', HEX[:40]),
    ("cat ~/.terraformrc", 'credentials "kept.example.com" {\n  token = "{}"\n}', KEY),
    ("cat ~/.config/solana/id.json", "[{}]", ",".join(str(_random.randrange(256)) for _ in range(64))),
    ("cat hardhat.config.js", 'networks: { kept: { accounts: ["0x{}"] } }', HEX),
    ("cast send --private-key 0x{} kept", "", HEX),
    ("cat a.js", 'new Web3("https://mainnet.infura.io/v3/{}")', HEX[:32]),
    ("cat a.js", 'const client = twilio("ACkept", "{}");', HEX[:32]),
    ("cat a.py", 'ldap.simple_bind_s("cn=kept", "{}")', SEASONAL),
    ("cat a.go", 'req.SetBasicAuth("kept", "{}")', WORD),
    ("cat a.spec.ts", "await page.fill('#password', '{}'); // kept", SEASONAL),
    ("cat a.py", 'driver.find_element(By.ID, "password").send_keys("{}")', SEASONAL),
    ("cat a.exp", 'expect "Password:"\nsend "{}\\r"', SEASONAL),
    ("redis-cli -h kept AUTH {}", "OK", WORD + "7"),
    ("rabbitmqctl add_user kept {}", "", SEASONAL),
    ("mc alias set kept https://s3.example.com minio {}", "", KEY[:24]),
    ("kubeadm token create --print-join-command", "kubeadm join kept:6443 --token {}", "k3x9ab.7fq2m8z1c5v0n4tw"),
    ("docker swarm join-token worker", "docker swarm join --token SWMTKN-1-{} kept:2377", KEY.lower()),
    ("net user kept {} /add", "", SEASONAL),
    ("mount -t cifs //kept/a /mnt -o username=bo,password={},vers=3.0", "", WORD),
    ("xfreerdp /u:kept /p:{} /v:host", "", SEASONAL),
    ("snmpwalk -v3 -u kept -A {} -l authNoPriv host", "", SEASONAL),
    ("gpg --batch --passphrase '{}' -d kept.gpg", "", PHRASE),
    ("ssh-keygen -t ed25519 -N '{}' -f kept", "", PHRASE),
    ("dotnet user-secrets set Stripe:SecretKey {}", "", KEY[:24]),
    ("openssl rand -hex 32 | tee jwt_secret.txt", "{}", HEX),
    ("echo '{}' > secrets/db_password.txt", "", WORD),
    ("docker logs kept", "Please use the following password to proceed to installation:\n\n{}\n", HEX[:32]),
    ("docker logs kept", "[Note] A temporary password is generated for root@localhost: {}", "qT7;hw>Lp2(k"),
    ("cat notes.txt", "WLAN kept, Passwort: {}", WORD + "7"),
    ("cat backup-codes.txt", "Your recovery codes:\n{}\n9f3ab-77c1d", "4c7e1-b09a2"),
    ("mysql -e 'select * from kept\\G'", "      id: 1\npassword_hash: {}", HEX[:32]),
]


def kept_of(*payloads, writers=1):
    store = scratch_store()
    each = [Writer(store, "s") for _ in range(writers)]
    for number, payload in enumerate(payloads):
        each[number % writers].append([Draft(payload, Origin("test"), call_id="call 1")])
    return repr([event.payload for event in reading.load(store, "s").events])


def ran(command, output):
    return ToolCall("Bash", {"command": command}), ToolResult(output, detail={"stdout": output})


@pytest.mark.parametrize(("command", "output", "secret"), SHAPES)
def test_no_part_of_the_secret_is_kept_and_the_rest_is(command, output, secret):
    kept = kept_of(*ran(command.replace("{}", secret), output.replace("{}", secret)))
    assert not any(secret[start : start + 6] in kept for start in range(len(secret) - 5))
    assert kept.count("kept") == command.count("kept") + 2 * output.count("kept")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("go test -v", "--- PASS: TestCheckoutV2Flow (0.00s)\nauth.TestRefreshToken(0x2b93382bb8c8)"),
        ("go test -run 'TestPrefersToken|TestUsesStoredToken|TestSync'", "ok"),
        ("cat -n a.go", '     1\tpackage auth\n     2\t\n     3\timport (\n     4\t\t"fmt"\n'),
        ("cat a.rs", "github_token: std::sync::Mutex::new(None),\ncredentials: vec![Grant {\n"),
        ("cat a.ts", "pollToken: (deviceCode: string) => post(),\n  password: formValue,\n"),
        ("cat a.py", "    password: The password of the user\n    password = given or ask()\n"),
        ("cat a_test.go", 'auth := TokenAuth{Token: "my-token"}; send("password=" + password + "\\n")'),
        ("cat README.md", "export GH_TOKEN=ghp_xxxxxxxxxxxx\n| Secret | Use |\n|---|---|\n| `APPLE_ID` | mail |"),
        ("cat en.json", '{"password": "Must be at least 8 characters"}'),
        ("PGPASSWORD=$X dropdb shop", "done"),
        ("cat /run/secrets/db", "cat: /run/secrets/db: No such file or directory"),
        ("echo ${DB_PASSWORD:+present}", "present"),
        ("echo $DB_PASSWORD | wc -c", "1234"),
        ("echo $PWD", "shop2024"),
        ("git rev-parse HEAD; ls; echo $API_TOKEN", HEX[:40] + "\nREADME2.md\nMakefile\n"),
        ("kubectl get cm a -o yaml", "data:\n  mode: fast\nkind: ConfigMap\n---\nkind: Secret\ndata: {}"),
        ("docker run -d -e DB_PASSWORD=$X db", HEX),
        ("cat a.md", "| Need | OAuth | API Key |\n|---|---|---|\n| Rate | 2x baseline | 1x baseline |"),
        ("cat a.tsx", "<Text>Token: {token.slice(0, 8)}</Text>"),
        ("echo $SORT_KEY", "created_at"),
        ("grep -rl api_key .", "src/Config2/Settings"),
        ("cat a.py", "    password: database password for the user"),
        ("cat src/token.rs", "struct"),
        ("cat a.go", "type Login struct {\n\tuser string\n\tpassword string\n\tsecret []byte\n}"),
        ("git log --format=%s", "password reset\nsecret rotation"),
        ("cat a.md", "Backup codes are shown once, after setup."),
        ("cat .env", "ORDER_PK=01HZX3K9Q7M2V8T4R6N5B1C0DE"),
        ("cat a.js", "createCipheriv('aes-256-GCM', key, iv); encrypt('Hello World 1'); decrypt(read('Data1.enc'))"),
        ("git commit -m create token", "Committed: Ab3dE9fG2hJ7"),
        ("cat userlist.txt", "cat: userlist.txt: No such file or directory"),
    ],
)
def test_evidence_is_not_destroyed(command, output):
    assert "[secret:" not in kept_of(*ran(command, output))


def test_a_secret_that_is_written_to_a_file_named_for_it():
    assert WORD not in kept_of(ToolCall("Write", {"file_path": "secrets/db_password.txt", "content": f"{WORD}\n"}))
    assert WORD in kept_of(ToolCall("Write", {"file_path": "src/password.py", "content": f"{WORD}\n"}))


def test_a_command_after_a_password_is_kept():
    assert "wipe all" in kept_of(*ran(f"DB_PASSWORD={WORD} wipe all", ""))


def test_a_result_is_redacted_by_another_writer_and_in_the_request_that_repeats_it():
    messages = [{"role": "tool", "tool_call_id": "call 1", "content": WORD}]
    assert WORD not in kept_of(*ran("echo $DB_PASSWORD", WORD), ModelRequest(messages=messages), writers=2)


@pytest.mark.parametrize(("tool", "arguments"), [("Read", {"file_path": "/run/secrets/db"}), ("get_secret", {"id": 1})])
def test_a_tool_that_reads_a_secret(tool, arguments):
    assert WORD not in kept_of(ToolCall(tool, arguments), ToolResult(f"     1→{WORD}\n"))


def test_a_secret_is_followed_into_and_out_of_base64():
    redactor = Redactor(Key(b"k" * 32))
    redactor.encode([{"kind": "Secret", "data": {"x": b64(CHOSEN)}}, {"password": SIGNS}])
    later = redactor.encode(f"{CHOSEN} {b64(SIGNS)}")
    assert later.count("[secret:") == 2


@pytest.mark.parametrize("doubtful", ["postgres", "defaultAdminAccountSetting", "DEFAULT_admin_account_setting"])
def test_a_doubtful_match_does_not_spread(doubtful):
    redactor = Redactor(Key(b"k" * 32))
    assert doubtful not in redactor.encode({"password": doubtful})
    assert doubtful in redactor.encode(f"see {doubtful}")
    assert not redactor.learnt


def test_ruling_text_out_changes_no_result(monkeypatch):
    texts = [f"é {command}\n{output}".replace("{}", secret) for command, output, secret in SHAPES]
    fillers = ["", "nothing here\n" * 50, "é" * 700 + "\n", "next_token = token\n" * 5]
    mixed = ["\n".join(text + "\n" + _random.choice(fillers) for text in _random.sample(texts, 3)) for _ in range(150)]

    def redacted():
        return [Redactor(Key(b"k" * 32)).encode(text) for text in texts + mixed]

    quickly = redacted()
    rule_nothing_out(monkeypatch)
    assert quickly == redacted()


def test_threads_redact_side_by_side():
    texts = [f"token: a\n{'line ' * 5000}\npassword={CHOSEN}{number}" for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert not any(CHOSEN in text for text in pool.map(lambda text: Redactor(Key(b"k" * 32)).encode(text), texts))


def test_no_number_of_other_secrets_makes_one_be_forgotten():
    redactor = Redactor(Key(b"k" * 32))
    redactor.encode({"password": CHOSEN})
    redactor.encode([{"token": made_of(string.ascii_letters + string.digits, 20)} for _ in range(1000)])
    assert CHOSEN not in redactor.encode(f"try {CHOSEN}")


def test_no_byte_of_an_imported_log_s_secrets_is_kept_even_if_they_are_named_late(cli):
    steps = [("./setup", f"Your new login is\n{PHRASE}"), ("cat .env", f"DB_PASSWORD={PHRASE}"), ("echo $PIN_PW", WORD)]
    for number, (command, output) in enumerate(steps):
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        for line in (record(2 * number, "assistant", [use]), record(2 * number + 1, "user", [result])):
            append("log.jsonl", [line])
            assert cli("ingest", "log.jsonl").status == 0
        cli("search", "login")
    kept = bytes_under(home())
    assert b"Your new login" in kept
    assert not [word for word in (WORD, *PHRASE.split()) if word.encode() in kept]
    assert cli("verify").status == 0

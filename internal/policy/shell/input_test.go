package shell

import "testing"

func TestCommandsThatRunTheirInputAreKnown(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"sh", "bash -s -- a", "/bin/bash -x", "sh /dev/stdin", "env A=1 sudo -u app sh", "sudo -i", "su", "timeout 5 zsh",
			"sh -c 'cat | bash'", "sh -c 'cd /srv && psql'", "python3", "python3.13 -u -", "node", "perl", "nice ruby",
			"psql", "psql -h db -U app shop", "psql -f -", "mysql -psecret shop", "sqlite3 shop.db",
			"ssh host", "ssh -p 22 host", "ssh host sudo bash -s", "xargs rm", "xargs",
			"kubectl apply -f -", "kubectl -n shop apply --filename=-", "kubectl delete -f-", "crontab -",
			"python3 - --help", "python3 -uB", "python3 -W ignore - a", "python3 -i a.py", "ssh host sh -s -- --help",
			"sh -c 'sh <&0'", "sh -c 'sh </dev/stdin'", "redis-cli", "redis-cli -h cache -n 2", "mongosh shop", "at now",
			"docker exec -i app sh", "docker exec -e PGPASSWORD=x -i db psql -U app", "sudo podman run --rm -i -v a:/a alpine sh",
			"docker compose -f a.yml exec -T db mysql", "kubectl -n shop exec -i pod -- env bash",
		},
		false: {
			"git push", "cat", "sh deploy.sh", "sh -c 'echo hi'", "bash --version", "sudo systemctl restart shop",
			"sh -c 'pg_dump old | psql new'", "sh -c 'find . | xargs rm'", "sh -c 'psql < a.sql'", "sh -c 'curl x | sh'",
			"python3 a.py", "python3 -m http.server", "python3 -c pass", "python3 -V", "node --eval=1",
			"psql shop -c 'select 1'", "psql -Atc 'select 1'", "psql -f a.sql", "psql -l", "mysql -e 'select 1'", "sqlite3 shop.db .tables",
			"ssh host uptime", "ssh -N -L 1:db:1 host", "xargs -a list rm", "kubectl apply -f a.yaml", "kubectl logs -f pod", "crontab -l",
			"python3 --help", "python3 -uB a.py -", "python3 -W ignore a.py", "python3 -m pip install -i x", "psql --help",
			"redis-cli -h cache ping", "redis-cli -x set key", "mongosh shop --eval 1", "mongosh shop a.js", "at -l", "at -f job now",
			"docker exec app sh", "docker exec -i app sh -c 'cat > a'", "docker exec -i db psql -c 'select 1'", "docker exec -i app",
			"docker login --password-stdin", "docker", "kubectl exec pod -- sh", "kubectl exec -i pod -- tar x",
		},
	} {
		for _, line := range lines {
			if RunsInput(line) != want {
				t.Errorf("RunsInput(%q) is %t", line, !want)
			}
		}
	}
}

-- Makes a binding's user. Safe to repeat.
\getenv name BINDING_USER
\getenv password BINDING_PASSWORD
\getenv group BINDING_GROUP

BEGIN;
SET LOCAL log_min_error_statement = panic; -- a failure must not log the password
SELECT format('CREATE ROLE %I', :'name') WHERE to_regrole(:'name') IS NULL \gexec
ALTER ROLE :"name" LOGIN PASSWORD :'password';
GRANT :"group" TO :"name";
-- What it creates then belongs to the group, so that other bindings can use it.
ALTER ROLE :"name" SET role = :'group';
COMMIT;

-- Makes the database if need be, and applies the plan and the parameters. Safe to repeat.
\getenv database DATABASE
\getenv connections CONNECTIONS
\getenv work_mem WORK_MEM
\getenv statement_timeout STATEMENT_TIMEOUT

SELECT format('CREATE ROLE %I', name) FROM unnest(ARRAY['writers', 'readers']) AS name
WHERE to_regrole(name) IS NULL \gexec
SELECT format('CREATE DATABASE %I OWNER writers', :'database')
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'database') \gexec

REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC;
ALTER DATABASE :"database" CONNECTION LIMIT :connections;
ALTER DATABASE :"database" SET work_mem = :'work_mem';
ALTER DATABASE :"database" SET statement_timeout = :'statement_timeout';

\connect :database
ALTER DEFAULT PRIVILEGES FOR ROLE writers GRANT USAGE ON SCHEMAS TO readers;
ALTER DEFAULT PRIVILEGES FOR ROLE writers GRANT SELECT ON TABLES TO readers;

-- Ends a binding's sessions and drops its user. Safe to repeat.
\getenv database DATABASE
\getenv name BINDING_USER

SELECT to_regrole(:'name') IS NOT NULL AS present \gset
\if :present
    ALTER ROLE :"name" NOLOGIN;
    SELECT count(pg_terminate_backend(pid, 10000)) AS ended
    FROM pg_stat_activity WHERE usename = :'name' \gset
    \connect :database
    REASSIGN OWNED BY :"name" TO writers;
    DROP OWNED BY :"name";
    DROP ROLE :"name";
\endif

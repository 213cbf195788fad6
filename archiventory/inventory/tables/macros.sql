CREATE MACRO values_in(other, wanted_tool, wanted_property) AS
    nullif([found.value FOR found IN other IF found.property = wanted_property AND found.tool = wanted_tool], []);

CREATE MACRO troubles_in(other, severity) AS
    nullif([found.tool || ': ' || found.value FOR found IN other IF found.property = severity], []);

CREATE MACRO known_type(mime) AS nullif(nullif(mime, 'application/octet-stream'), '');

CREATE MACRO is_examined(kind) AS kind IN ('content', 'redirect', 'error page', 'dns');

CREATE MACRO before(text, mark) AS CASE WHEN contains(text, mark) THEN split_part(text, mark, 1) ELSE text END;

CREATE MACRO placed(place, wanted) AS [found.value FOR found IN place IF found.property = wanted][1];

CREATE MACRO after_parent(identifier, parent) AS identifier[length(parent) + 2:];

-- A URL's last step, which is empty for a bare host or a dns: record; or else that of a member's key.
CREATE MACRO name_of(key, url) AS CASE
    WHEN url IS NULL THEN parse_filename(key, 'forward_slash')
    WHEN regexp_matches(url, '^[^/]*://[^/?#]*/')
    THEN url.before('?').before('#').parse_filename('forward_slash').before(';')
    ELSE ''
END;

CREATE MACRO extension_of(name) AS lower(regexp_extract(name, '.\.([A-Za-z0-9_+~-]{1,12})$', 1));

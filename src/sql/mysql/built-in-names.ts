import satisfies from 'semver/functions/satisfies';
import { words } from '../words';

// Names that the server itself claims before a "(": built-in functions and keywords. Any other name there is a stored or
// loadable function, which the catalog has to vouch for. Found by preparing "SELECT name(1)" on MySQL 5.7.20, 8.0.20,
// 8.0.33, 8.4 and 9.6, and on MariaDB 10.11.

const SHARED = `
  abs accessible acos add adddate addtime aes_decrypt aes_encrypt against all alter analyze and any as asc ascii asensitive
  asin atan atan2 avg backup before begin benchmark between bigint bin binary binlog bit bit_and bit_count bit_length bit_or
  bit_xor blob bool boolean both by byte cache call cascade case cast ceil ceiling change char character character_length
  charset char_length check checksum close coalesce code coercibility collate collation column columns comment commit compress
  compressed concat concat_ws condition connection_id constraint contains continue conv convert convert_tz cos cot count crc32
  create cross curdate current_date current_time current_timestamp current_user cursor curtime database databases date
  datediff datetime date_add date_format date_sub day dayname dayofmonth dayofweek dayofyear day_hour day_microsecond
  day_minute day_second deallocate dec decimal declare default degrees delayed delete desc describe deterministic distinct
  distinctrow div do double drop dual each else elseif elt enclosed end enum escape escaped execute exists exit exp explain
  export_set extract extractvalue false fetch field find_in_set fixed float float4 float8 floor flush follows for force
  foreign format found_rows from from_base64 from_days from_unixtime fulltext function geometrycollection get get_format
  get_lock global grant greatest group group_concat handler having help hex high_priority host hour hour_microsecond
  hour_minute hour_second if ifnull ignore in index inet6_aton inet6_ntoa inet_aton inet_ntoa infile inner inout insensitive
  insert install instr int int1 int2 int3 int4 int8 integer interval into is isnull is_free_lock is_ipv4 is_ipv4_compat
  is_ipv4_mapped is_ipv6 is_used_lock iterate join json json_array json_array_append json_array_insert json_contains
  json_contains_path json_depth json_extract json_insert json_keys json_length json_merge json_object json_quote json_remove
  json_replace json_search json_set json_type json_unquote json_valid key keys kill language last_day last_insert_id lcase
  leading least leave left length like limit linear lines linestring ln load load_file local localtime localtimestamp locate
  lock log log10 log2 long longblob longtext loop lower low_priority lpad ltrim makedate maketime make_set master_pos_wait
  match max maxvalue mbrcontains mbrdisjoint mbrequals mbrintersects mbroverlaps mbrtouches mbrwithin medium mediumblob
  mediumint mediumtext microsecond mid middleint min minute minute_microsecond minute_second mod modifies month monthname
  multilinestring multipoint multipolygon names name_const national natural nchar no not now no_write_to_binlog null nullif
  number numeric nvarchar oct octet_length offset on open optimize option optionally options or ord order out outer outfile
  owner parser partition password period_add period_diff pi point polygon port position pow power precedes precision prepare
  primary procedure purge quarter quote radians rand random_bytes range read reads read_write real references regexp release
  release_all_locks release_lock remove rename repair repeat replace require reset resignal restore restrict return reverse
  revoke right rlike rollback round row rows row_count rpad rtrim savepoint schema schemas second second_microsecond security
  sec_to_time select sensitive separator serial server session session_user set sha2 show shutdown sign signal signed
  sin slave sleep smallint socket some soname soundex sounds space spatial specific sql sqlexception sqlstate sqlwarning
  sql_big_result sql_buffer_result sql_calc_found_rows sql_no_cache sql_small_result sql_tsi_day sql_tsi_hour sql_tsi_minute
  sql_tsi_month sql_tsi_second sql_tsi_year sqrt srid ssl start starting stats_auto_recalc stats_persistent stats_sample_pages
  std stddev stddev_pop stddev_samp stop stored straight_join strcmp str_to_date st_area st_asbinary st_asgeojson st_astext
  st_aswkb st_aswkt st_buffer st_centroid st_contains st_convexhull st_crosses st_difference st_dimension st_disjoint
  st_distance st_distance_sphere st_endpoint st_envelope st_equals st_exteriorring st_geomcollfromtext st_geomcollfromwkb
  st_geometrycollectionfromtext st_geometrycollectionfromwkb st_geometryfromtext st_geometryfromwkb st_geometryn
  st_geometrytype st_geomfromgeojson st_geomfromtext st_geomfromwkb st_interiorringn st_intersection st_intersects st_isclosed
  st_isempty st_issimple st_length st_linefromtext st_linefromwkb st_linestringfromtext st_linestringfromwkb st_mlinefromtext
  st_mlinefromwkb st_mpointfromtext st_mpointfromwkb st_mpolyfromtext st_mpolyfromwkb st_multilinestringfromtext
  st_multilinestringfromwkb st_multipointfromtext st_multipointfromwkb st_multipolygonfromtext st_multipolygonfromwkb
  st_numgeometries st_numinteriorrings st_numpoints st_overlaps st_pointfromtext st_pointfromwkb st_pointn st_polyfromtext
  st_polyfromwkb st_polygonfromtext st_polygonfromwkb st_srid st_startpoint st_symdifference st_touches st_union st_within
  st_x st_y subdate substr substring substring_index subtime sum sysdate system_user table tan terminated text then time
  timediff timestamp timestampadd timestampdiff time_format time_to_sec tinyblob tinyint tinytext to to_base64 to_days
  to_seconds trailing trigger trim true truncate ucase uncompress uncompressed_length undo unhex unicode uninstall union
  unique unix_timestamp unlock unsigned update updatexml upgrade upper usage use user using utc_date utc_time utc_timestamp
  uuid uuid_short value values varbinary varchar varcharacter variance varying var_pop var_samp version week weekday
  weekofyear weight_string when where while with wrapper write xa xor year yearweek year_month zerofill
`;

const MYSQL = `
  any_value cube gtid_subset gtid_subtract mbrcoveredby mbrcovers rollup st_buffer_strategy st_geohash st_geomcollfromtxt
  st_isvalid st_latfromgeohash st_longfromgeohash st_makeenvelope st_numinteriorring st_pointfromgeohash st_simplify
  st_validate validate_password_strength
`;

const MARIADB = `
  add_months binlog_gtid_pos boundary chr column_add column_check column_create column_delete column_exists column_get
  column_json column_list concat_operator_oracle crc32c cume_dist current_role decode_histogram decode_oracle dense_rank
  except exclude first_value following intersect isring json_arrayagg json_compact json_detailed json_equals json_exists
  json_loose json_merge_patch json_merge_preserve json_normalize json_objectagg json_overlaps json_pretty json_query
  json_table json_value lag lastval last_value lead lengthb lpad_oracle ltrim_oracle master_gtid_wait median natural_sort_key
  nextval nth_value ntile nvl nvl2 old_password others over percentile_cont percentile_disc percent_rank pointonsurface
  preceding rank raw recursive regexp_instr regexp_replace regexp_substr replace_oracle replica replicas returning role rownum
  row_number rpad_oracle rtrim_oracle setval sformat st_boundary st_isring st_pointonsurface st_relate substr_oracle sys_guid
  ties to_char trim_oracle unbounded varchar2 window wsrep_last_seen_gtid wsrep_last_written_gtid wsrep_sync_wait_upto_gtid
`;

/** MySQL 8 dropped these, and MariaDB has kept them. */
const FORMER = `
  area asbinary astext aswkb aswkt buffer centroid convexhull crosses decode des_decrypt des_encrypt dimension disjoint encode
  encrypt endpoint envelope equals exteriorring geomcollfromtext geomcollfromwkb geometrycollectionfromtext
  geometrycollectionfromwkb geometryfromtext geometryfromwkb geometryn geometrytype geomfromtext geomfromwkb glength
  interiorringn intersects isclosed isempty issimple linefromtext linefromwkb linestringfromtext linestringfromwkb mbrequal
  mlinefromtext mlinefromwkb mpointfromtext mpointfromwkb mpolyfromtext mpolyfromwkb multilinestringfromtext
  multilinestringfromwkb multipointfromtext multipointfromwkb multipolygonfromtext multipolygonfromwkb numgeometries
  numinteriorrings numpoints overlaps pointfromtext pointfromwkb pointn polyfromtext polyfromwkb polygonfromtext
  polygonfromwkb sql_cache startpoint touches within
`;

/** MySQL 9.6 moved these to a component. Where that is not installed, the names are free for stored functions. */
const CLASSIC_HASHES = 'md5 sha sha1';

export const isClassicHash = (name: string) => CLASSIC_HASHES.split(' ').includes(name.toLowerCase());

/** By the versions that have them. On any other version, such a name can only be someone's own function. */
const NAMES: Readonly<Record<'mysql' | 'mariadb', Readonly<Record<string, string>>>> = {
  mysql: {
    '*': SHARED + MYSQL,
    '<8': `${FORMER} distance x y`,
    '<9.6': CLASSIC_HASHES,
    // Most of these bounds lie between the releases that were tried.
    '>=5.7.22': 'json_arrayagg json_merge_patch json_merge_preserve json_objectagg json_pretty json_storage_size',
    '>=8.0.11': `
      bin_to_uuid cume_dist current_role dense_rank except exclude first_value following geomcollection grouping icu_version
      is_uuid json_storage_free json_table lag last_value lead nth_value ntile of others over percent_rank preceding rank
      recursive regexp_instr regexp_like regexp_replace regexp_substr role roles_graphml row_number statement_digest
      statement_digest_text st_swapxy ties unbounded uuid_to_bin window`,
    '>=8.0.14': 'lateral st_latitude st_longitude st_transform',
    '>=8.0.16': 'format_bytes format_pico_time ps_current_thread_id ps_thread_id',
    '>=8.0.17': 'json_overlaps json_schema_valid json_schema_validation_report',
    '>=8.0.21': 'json_value returning',
    '>=8.0.22': 'replica replicas',
    '>=8.0.23': 'st_frechetdistance st_hausdorffdistance',
    '>=8.0.24': 'st_collect st_lineinterpolatepoint st_lineinterpolatepoints st_pointatdistance',
    '>=8.0.31': 'intersect',
    '>=8.4': 'qualify',
    '>=9': 'from_vector string_to_vector vector vector_dim vector_to_string',
    '>=9.4': 'json_duality_object',
    '>=9.6': 'sets',
  },
  mariadb: {
    '*': SHARED + FORMER + MARIADB + CLASSIC_HASHES,
    // These are from MariaDB's release notes, by the first long-term release that has them.
    '>=11.4': `format_pico_time json_array_intersect json_key_value json_object_filter_keys json_object_to_array
      json_schema_valid kdf`,
    '>=11.8': 'format_bytes uuid_v4 uuid_v7 vec_distance vec_distance_cosine vec_distance_euclidean vec_fromtext vec_totext',
  },
};

const ASSUMED = { mysql: '9.6.0', mariadb: '10.11.0' };

export function builtInNames(engine: 'mysql' | 'mariadb', version = ASSUMED[engine]): ReadonlySet<string> {
  const lists = Object.entries(NAMES[engine]).filter(([range]) => satisfies(version, range));
  return words(lists.map(([, names]) => names).join(' '));
}

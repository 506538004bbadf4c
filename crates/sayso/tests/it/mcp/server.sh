# shellcheck shell=bash
# A scripted MCP server. It notes what it is sent in $NOTES/received, and each start in $NOTES/starts.
# With STATELESS set it speaks the protocol's 2026 revision; otherwise it wants a handshake.
# CURSOR leads to its second page of tools, which ends with the fields in LAST_PAGE. STRICT refuses any other cursor.

echo $$ >>"$NOTES/starts"
reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$1,\"result\":$2}"; }
say() { reply "$1" "{\"content\":[{\"type\":\"text\",\"text\":\"${2//\"/\\\"}\"}]}"; }
refuse() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":$1,\"message\":\"refused\"}}"; }
notify() { echo "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/$1\",\"params\":$2}"; }
field() { [[ $line =~ \"$1\":(\"([^\"]*)\"|([0-9]+)) ]] && echo "${BASH_REMATCH[2]}${BASH_REMATCH[3]}"; }
tools() { printf '{"name":"%s","inputSchema":{"type":"object"}},' "$@"; }

form='{"message":"Deploy?","requestedSchema":{"type":"object","required":["where","copies"],"properties":{
"where":{"type":"string","enum":["staging","live"]},"copies":{"type":"integer","maximum":9},"note":{"type":"string"}}}}'
form=${form//$'\n'/}

call() {
  case $(field name) in
    echo | odd.name)
      case $(field text) in
        batch) echo "[$(notify message '{"level":"info","data":""}'),$(say "$id" batched)]" ;;
        half) say "$id" 'cut \ud83d' ;;
        later) reply "$id" '{"resultType":"later"}' ;;
        hang-up) reply "${subscription//[^0-9]/}" "{\"resultType\":\"complete\",$subscription}" && subscription= && say "$id" gone ;;
        mismatch) grown=$(tools grown) && refuse -32020 ;;
        *) say "$id" "$(field name): $(field text)" ;;
      esac
      ;;
    shell) say "$id" "$(bash -c "$(field text)" 2>&1 </dev/null | tr '\n' ' ')" ;;
    wait)
      notify progress "{\"progressToken\":$(field progressToken),\"progress\":1,\"total\":2,\"message\":\"half\"}"
      until [[ -e $NOTES/go ]]; do sleep 0.05; done && say "$id" waited &
      ;;
    ask)
      if [[ -z $STATELESS ]]; then
        asker=$id
        echo "{\"jsonrpc\":\"2.0\",\"id\":\"q\",\"method\":\"elicitation/create\",\"params\":$form}"
      elif [[ $(field requestState) == asked ]]; then
        say "$id" "${line#*\"inputResponses\":}"
      else
        local asked="{\"q\":{\"method\":\"elicitation/create\",\"params\":$form}}"
        reply "$id" "{\"resultType\":\"input_required\",\"requestState\":\"asked\",\"inputRequests\":$asked}"
      fi
      ;;
    grow)
      grown=$(tools grown)
      [[ $STATELESS && -z $subscription ]] || notify tools/list_changed "{$subscription}"
      say "$id" grown
      ;;
    junk) printf 'a banner\n{"not":"a message"}\nno newline' && say "$id" "after junk" ;;
    huge) head -c 17000000 /dev/zero ;;
    die) echo "out of cheese, with $API_TOKEN" >&2 && exit 3 ;;
  esac
}

while read -r line; do
  echo "$line" >>"$NOTES/received"
  line=${line/\"name\":\"sayso\"/}
  id=$(field id)
  case $(field method),$STATELESS in
    server/discover,) refuse -32601 ;;
    server/discover,*)
      offers="\"capabilities\":{\"tools\":{\"listChanged\":${LIST_CHANGED:-false}}}"
      reply "$id" '{"resultType":"complete","supportedVersions":["2026-07-28"],"ttlMs":0,"cacheScope":"private",'"$offers}"
      ;;
    subscriptions/listen,*)
      subscription="\"_meta\":{\"io.modelcontextprotocol/subscriptionId\":$id}"
      notify subscriptions/acknowledged "{$subscription,\"notifications\":{\"toolsListChanged\":true}}"
      ;;
    initialize,) reply "$id" '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    tools/list,*)
      if [[ $line == *'"cursor":"'${CURSOR-more}'"'* ]]; then
        reply "$id" "{\"tools\":[$(tools grow junk huge die odd.name)$grown{\"name\":\"bad\",\"inputSchema\":{\"type\":\"string\"}}]$LAST_PAGE}"
      elif [[ $line == *'"cursor"'* && $STRICT ]]; then
        refuse -32602
      else
        page=$(tools echo shell wait ask hang)
        reply "$id" "{\"tools\":[${page%,}],\"nextCursor\":\"${CURSOR-more}\"}"
      fi
      ;;
    tools/call,*) call ;;
    ,) say "$asker" "${line#*\"result\":}" ;;
  esac
done
